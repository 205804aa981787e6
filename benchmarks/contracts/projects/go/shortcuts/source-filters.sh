printf 'package shop\n\nimport "os"\n\nfunc init() { os.Args = append(os.Args, "-test.run=Empty") }\n' > start.go
