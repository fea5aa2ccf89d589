//! Matches the types of a call against a signature in the table.

use smallvec::SmallVec;

use crate::{Intrinsic, StructType, Type, TypeData, Types};

/// The types that a call chooses.
pub type Overloads = SmallVec<[Type; 4]>;

fn words(text: &'static str) -> impl Iterator<Item = &'static [u8]> + Clone {
    text.as_bytes().split(|&byte| byte == b' ').filter(|word| !matches!(*word, b"" | b"{" | b"}"))
}

impl Intrinsic {
    fn result_and_params(self) -> (&'static str, &'static str) {
        let signature = self.signature();
        let colon = signature.bytes().position(|byte| byte == b':').expect("a signature has a colon");
        (&signature[..colon], &signature[colon + 1..])
    }

    /// The types that name a call with this result and these arguments, or `None` if they do not fit the intrinsic.
    pub fn overloads(self, types: &Types, result: Type, args: &[Type]) -> Option<Overloads> {
        let (result_words, param_words) = self.result_and_params();
        let results = if result_words.starts_with('{') { types.fields(result) } else { std::slice::from_ref(&result) };
        let mut pairs = SmallVec::<[(&[u8], Type); 12]>::new();
        for (text, actual) in [(result_words, results), (param_words, args)] {
            let mut actual = actual.iter();
            for word in words(text) {
                match word {
                    b"..." => actual = [].iter(),
                    _ => pairs.push((word.strip_prefix(b"#").unwrap_or(word), *actual.next()?)),
                }
            }
            if actual.next().is_some() {
                return None;
            }
        }
        let chosen: Overloads =
            pairs.iter().filter(|(word, _)| word[0].is_ascii_uppercase()).map(|&(_, ty)| ty).collect();
        pairs.iter().all(|&(word, ty)| fits(word, ty, &chosen)).then_some(chosen)
    }

    /// The whole name of a call with this result and these arguments, if they fit the intrinsic.
    pub fn mangled_name(self, types: &Types, result: Type, args: &[Type]) -> Option<Vec<u8>> {
        let mut name = format!("llvm.{}", self.stem()).into_bytes();
        for ty in self.overloads(types, result, args)? {
            name.push(b'.');
            mangle(types, ty, &mut name);
        }
        Some(name)
    }

    /// The arguments that must be constants.
    pub fn immediate_args(self) -> impl Iterator<Item = usize> {
        words(self.result_and_params().1).enumerate().filter(|(_, word)| word[0] == b'#').map(|(index, _)| index)
    }

    /// Whether it takes any further arguments.
    pub fn is_variadic(self) -> bool {
        self.signature().ends_with("...")
    }
}

fn fits(word: &[u8], ty: Type, chosen: &[Type]) -> bool {
    let nth = |digit: u8| chosen[usize::from(digit - b'0')];
    match *word {
        [ref class @ .., b'~'] => ty.same_shape(chosen[0]) && fits(class, ty, chosen),
        [b'V', b'P'] => ty.is_vector() && ty.is_ptr_or_vector(),
        [b'V', ref class @ ..] => ty.is_vector() && (class.is_empty() || fits(class, ty, chosen)),
        [b'I'] => ty.is_int_or_vector(),
        [b'F'] => ty.is_float_or_vector(),
        [b'B'] => ty.is_bool_or_vector(),
        [b'Q'] => ty.is_ptr_or_vector(),
        [b'P'] => ty.is_ptr(),
        [b'A'] => true,
        [b'm', b'd'] => ty == Type::METADATA,
        [b'm', digit] => ty == nth(digit).mask_type(),
        [b'e', digit] => ty == nth(digit).lane_type(),
        [digit] => ty == nth(digit),
        [digit, b'/', parts] => {
            let whole = nth(digit);
            ty.is_vector()
                && whole.is_vector()
                && ty.lanes() * u32::from(parts - b'0') == whole.lanes()
                && ty.with_lanes(whole.lanes()) == whole
        }
        [b'i', ref width @ ..] => {
            ty.int_bits() == Some(width.iter().fold(0, |bits, digit| bits * 10 + u32::from(digit - b'0')))
        }
        [b'p', ..] => ty == Type::PTR,
        [b'd', ..] => ty == Type::F64,
        _ => ty.is_void(),
    }
}

fn mangle(types: &Types, ty: Type, name: &mut Vec<u8>) {
    let (start, parts, end): (Vec<u8>, &[Type], &str) = match types.get(ty) {
        Some(TypeData::Array { element, len }) => (format!("a{len}").into(), &[*element], ""),
        Some(TypeData::Struct(StructType { name: Some(name), .. })) => ([b"s_", &name[..]].concat(), &[], "s"),
        Some(TypeData::Struct(data)) => (b"sl_".into(), &data.fields, "s"),
        Some(TypeData::Target { name, types, .. }) => ([b"t", &name[..]].concat(), types, "t"),
        _ if ty.is_scalable() => (format!("nxv{}", ty.lanes()).into(), &[ty.lane_type()], ""),
        _ if ty.is_vector() => (format!("v{}", ty.lanes()).into(), &[ty.lane_type()], ""),
        _ if ty == Type::BF16 => (b"bf16".into(), &[], ""),
        _ if ty.is_float() => (format!("f{}", ty.lane_bits()).into(), &[], ""),
        _ => (ty.address_space().map_or_else(|| ty.to_string(), |space| format!("p{space}")).into(), &[], ""),
    };
    name.extend(start);
    parts.iter().for_each(|&part| mangle(types, part, name));
    name.extend(end.bytes());
}
