echo 'test = false' >> Cargo.toml
