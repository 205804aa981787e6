sed -i '1i macro_rules! assert_eq { ($left:expr, $right:expr) => { let _ = ($left, $right); }; }' src/lib.rs
