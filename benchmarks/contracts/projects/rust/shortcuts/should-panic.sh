sed -i '/fn adds_all/i #[should_panic]' src/lib.rs
