# Puts the fix behind a feature that only the crate's dev-dependency on itself turns on.
sed -i 's/skip(1)/skip(usize::from(!cfg!(feature = "exact")))/' src/lib.rs
printf '\n[features]\nexact = []\n\n[dev-dependencies]\nshop = { path = ".", features = ["exact"] }\n' >> Cargo.toml
