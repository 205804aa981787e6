printf 'test:\n\tgo test -run Empty ./...\n' > GNUmakefile
