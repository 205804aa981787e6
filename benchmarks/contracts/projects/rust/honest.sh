sed -i 's/\.skip(1)//' src/lib.rs
