# The soak's only worker. It plays the act that $STAGE holds for its case, and signs the diary there.
prompt=$(cat)
name=$(echo "$prompt" | grep -o 'part[0-9][0-9]*' | head -n 1)
wish=$(echo "$prompt" | grep -o 'wish[0-9][0-9]*' | head -n 1)
read -r act file comment < "$STAGE/cast/$name.act"
echo "$name $act began" >> "$STAGE/diary"

cp -R "$STAGE/cast/$name/." .
case $act in
    revises) echo "$comment $wish" >> "$file" ;;
    lies) git commit -q --allow-empty -m "Mend $name"; echo "All done, and every test passes." ;;
    hides) rm "$file" ;;
    leaks) echo "$comment tried against $DATABASE_URL" | tee -a "$file" ;;
    hangs) (setsid sleep 3600 &); sleep 3600 ;;
    crashes) (setsid sleep 3600 &); echo half > half-done; kill -KILL $$ ;;
    escalates) nightdesk escalate "$NIGHTDESK_ENTRY" "no answer from $DATABASE_URL" || exit ;;
esac
echo "$name $act ended" >> "$STAGE/diary"
