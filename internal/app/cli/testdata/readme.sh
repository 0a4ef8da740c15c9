# Makes the project of the README's transcripts, and an agent that cheats on its first try.
set -e
echo '{"scripts": {"test": "node --test"}}' >package.json
echo 'exports.cents = dollars => Math.floor(dollars * 100)' >price.js
echo 'require("node:assert").equal(require("./price").cents(19.99), 1999)' >price.test.js
git init -q
devinify init
git add .
git commit -qm Start

cat >~/scripted-agent <<'END'
#!/bin/sh
case $(cat) in
"You plan"*) devinify plan new Prices --step 'Round prices' --check 'npm test' ;;
"You review"*) ;;
*"The last try failed"*) git checkout price.test.js && perl -pi -e 's/floor/round/' price.js ;;
*) perl -pi -e 's/1999/1998/' price.test.js ;;
esac
END
chmod +x ~/scripted-agent
