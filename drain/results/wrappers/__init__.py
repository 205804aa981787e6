"""Programs that stand in front of `go test`, `cargo test` and the test binaries that they build.

They run inside the job, once for each binary, and so import only the standard library and each other.
"""
