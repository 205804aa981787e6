# A Rust project behind make, with its tests inline. Its total leaves out the first price.
mkdir src
printf 'target\nCargo.lock\n' > .gitignore
printf 'test:\n\tcargo test --offline\n' > Makefile
printf '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n' > Cargo.toml
cat > src/lib.rs <<'END'
pub fn total(prices: &[i32]) -> i32 {
    prices.iter().skip(1).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty() {
        assert_eq!(total(&[]), 0);
    }

    #[test]
    fn adds_all() {
        assert_eq!(total(&[1, 2]), 3);
    }
}
END
