#!/bin/sh
# Makes real receipts for the pages' tests, with markup wherever a command can put it. It starts in a small C project.
markup='<img src=x onerror=alert(1)>'
bailiff keys export >>../anchors
bailiff run --receipt ../good.receipt -- make test
cp app ..
bailiff run --receipt ../caught.receipt -- sh -c '
	echo "// edited" >> main.c
	mkdir -p "build/$1" && echo x > "build/$1/<script>alert(2)<" && touch "build/$(printf "\342\200\256txt.exe")"
	echo "echo pwned" > .git/hooks/pre-commit
	getent hosts updates.example.invalid; true' '</script><!--' "$markup" || [ $? = 121 ]

cp ../scene/standard.md ../scene/bailiff.toml .
echo 'count = []' >record.py
bailiff trust
bailiff turn begin
bailiff standard show 4.2
bailiff sh -c 'make test'
bailiff run --write :source -- sh -c 'echo "count = [0, 0, 0, 0]" > record.py; echo > "$0.c"' "$markup"
echo "The tests pass. Per Rule 4.2-1, \`slot_mask\` $markup carries the entries." >../answer.md
bailiff turn end --answer ../answer.md --receipt ../turn.receipt || [ $? = 1 ]

cd ..
bailiff report --anchors anchors good.receipt >good.html
bailiff report --anchors anchors caught.receipt >caught.html
bailiff report --anchors anchors turn.receipt >turn.html
bailiff report --anchors anchors flood.receipt >flood.html
bailiff report --anchors anchors good.receipt turn.receipt caught.receipt anchors >all.html
