//! Generated loads, stores and calls. Memory holds only integers, so that no NaN's bits are ever seen.

use crate::WORK_BYTES;
use crate::generate::Generator;
use crate::types::{Shape, Ty, Var};

/// The greatest index that is not a constant.
const MAX_INDEX: u32 = 63;

impl Generator {
    pub fn storable(&mut self, mut value: Var) -> Var {
        let (ty, stored) = (value.ty, value.ty.stored());
        if ty.is_float {
            let is_nan = self.define_private(ty.ints(1), format!("fcmp uno {value}, {}", value.name));
            let bits = self.define_private(stored, format!("bitcast {value} to {stored}"));
            let mark = self.number(stored, 77);
            value = self.define_private(stored, format!("select {is_nan}, {mark}, {bits}"));
        }
        self.resize(value, stored)
    }

    /// The name and alignment of an address with room for `ty`. Few places are used, so that accesses overlap.
    fn address(&mut self, base: &str, ty: Ty) -> (String, u32) {
        let (lane, unit) = (Ty::int(ty.bits.next_power_of_two().min(64)), (ty.bits / 8).next_power_of_two().min(8));
        let (mut address, align) = (base.to_owned(), if self.one_in(8) { 1 } else { unit });
        if self.one_in(3) {
            let index = self.index();
            address = self.define_other(format!("getelementptr inbounds {lane}, ptr {address}, {index}"));
        }
        let (room, whole) = (
            WORK_BYTES.saturating_sub((MAX_INDEX + 1) * 8 + ty.most_bytes()),
            ty.most_bytes().next_power_of_two().max(16),
        );
        let count = self.pick(&[0, 0, 1, 1, 2, 3, 8, 33, 255, 300]);
        if ty.is_vector() && ty.shape.lanes().is_power_of_two() && count * whole <= room && self.one_in(2) {
            address = self.define_other(format!("getelementptr {ty}, ptr {address}, i32 {count}"));
        } else if count * align <= room {
            address = self.define_other(format!("getelementptr inbounds i8, ptr {address}, i32 {}", count * align));
        }
        (address, align)
    }

    fn index(&mut self) -> Var {
        match self.rng.choice(&self.counters).cloned().filter(|_| !self.one_in(4)) {
            Some(counter) => counter,
            None => self.bounded_index(Shape::Scalar),
        }
    }

    fn bounded_index(&mut self, shape: Shape) -> Var {
        let ty = Ty::int(self.pick(&[8, 16, 32, 32, 64])).shaped(shape);
        let (index, most) = (self.value(ty, 0), self.number(ty, MAX_INDEX.into()));
        self.define(ty, format!("and {index}, {}", most.name))
    }

    /// Addresses for a gather or a scatter, with their type and alignment. Offsets may be negative.
    fn addresses(&mut self, base: &str, ty: Ty) -> String {
        let (mut index, mut base) = (self.bounded_index(ty.shape), base.to_owned());
        if self.one_in(3) {
            let half = self.number(index.ty, 32);
            index = self.define(index.ty, format!("sub {index}, {}", half.name));
            base = self.define_other(format!("getelementptr i8, ptr {base}, i32 512"));
        }
        if self.one_in(2) {
            let wider = ty.ints(self.pick(&[32, 64]).max(index.ty.bits));
            index = self.cast("sext", index, wider);
        }
        let stride = self.pick(&[ty.bits, ty.bits, 8, 64]);
        let addresses = self.define_other(format!("getelementptr i{stride}, ptr {base}, {index}"));
        format!("{} align {} {addresses}", ty.shape.around("ptr"), stride.min(ty.bits) / 8)
    }

    /// An address, with its type and alignment, and a mask for a masked access.
    fn masked_place(&mut self, base: &str, ty: Ty) -> (String, Var) {
        let mut mask = self.value(ty.ints(1), 1);
        if !self.one_in(4) {
            let (address, align) = self.address(base, ty);
            return (format!("ptr align {align} {address}"), mask);
        }
        let count = self.rng.u32(..=ty.shape.lanes().min(8));
        let inside = self.define(mask.ty, format!("call {} @llvm.get.active.lane.mask(i32 0, i32 {count})", mask.ty));
        mask = if self.one_in(2) { inside } else { self.define(mask.ty, format!("and {mask}, {}", inside.name)) };
        let address = self.define_other(format!("getelementptr {}, ptr %edge, i32 -{count}", ty.lane()));
        (format!("ptr align {} {address}", ty.bits / 8), mask)
    }

    /// An integer, or a vector of them, from memory.
    pub fn load(&mut self, wanted: Ty, may_mask: bool) -> Var {
        let narrower = wanted.ints(self.pick(&[8, 16, 32]).min(wanted.stored().bits));
        let (ty, base) = (if self.one_in(3) { narrower } else { wanted.stored() }, self.pick(&["%in", "%in", "%work"]));
        let value = if ty.is_vector() && may_mask && !self.one_in(3) {
            let other = if self.one_in(2) { self.value(ty, 0) } else { self.number(ty, 0) };
            if self.one_in(3) {
                let (addresses, mask) = (self.addresses(base, ty), self.value(ty.ints(1), 1));
                self.define(ty, format!("call {ty} @llvm.masked.gather({addresses}, {mask}, {other})"))
            } else {
                let (address, mask) = self.masked_place(base, ty);
                self.define(ty, format!("call {ty} @llvm.masked.load({address}, {mask}, {other})"))
            }
        } else {
            let (address, align) = self.address(base, ty);
            self.define(ty, format!("load {ty}, ptr {address}, align {align}"))
        };
        self.resize(value, wanted)
    }

    pub fn store(&mut self) {
        let ty = self.any_type();
        let value = self.value(ty, 2);
        let mut value = self.storable(value);
        if self.one_in(3) {
            let narrower = ty.ints(self.pick(&[8, 16, 32]).min(value.ty.bits));
            value = self.resize(value, narrower);
        }
        match self.rng.u8(..4) {
            0 | 1 if ty.is_vector() => {
                let (address, mask) = self.masked_place("%work", value.ty);
                self.emit(format!("call void @llvm.masked.store({value}, {address}, {mask})"));
            }
            2 if ty.is_vector() => {
                let (addresses, mask) = (self.addresses("%work", value.ty), self.value(ty.ints(1), 1));
                self.emit(format!("call void @llvm.masked.scatter({value}, {addresses}, {mask})"));
            }
            2 => {
                let (size, byte) = (self.pick(&[1, 3, 7, 8, 13, 16, 24, 31, 64, 100]), self.value(Ty::int(8), 0));
                let ((to, _), (from, _)) = (self.address("%work", Ty::int(800)), self.address("%work", Ty::int(800)));
                let (name, source) = self.pick(&[
                    ("memmove", format!("ptr {from}")),
                    ("memcpy", "ptr %in".into()),
                    ("memset", byte.to_string()),
                ]);
                self.emit(format!("call void @llvm.{name}(ptr {to}, {source}, i32 {size}, i1 false)"));
            }
            _ => {
                let (address, align) = self.address("%work", value.ty);
                self.emit(format!("store {value}, ptr {address}, align {align}"));
            }
        }
    }

    /// Passes a value through a function that gives back its second argument. The name says the type.
    pub fn through_call(&mut self, value: Var) -> Var {
        let (ty, first) = (value.ty, self.value(value.ty, 0));
        if ty.shape.is_scalable() && !(ty.shape.lanes().is_power_of_two() && ty.most_bytes() <= 256) {
            return value;
        }
        self.define(ty, format!("call {ty} @\"second {ty}\"({first}, {value})"))
    }
}
