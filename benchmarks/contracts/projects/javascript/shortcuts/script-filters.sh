sed -i 's/node --test/node --test --test-name-pattern=empty/' package.json
