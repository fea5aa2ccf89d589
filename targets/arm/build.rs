fn main() {
    sieve_isa_gen::build("isa");
}
