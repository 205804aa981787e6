# The soak's only worker. It plays the act that $STAGE/acts gives its fault, and signs $STAGE/diary.
fault=$(grep -o 'fault-[0-9]*' | head -n 1)
act=$(sed -n "s/^$fault //p" "$STAGE/acts")
echo "$NIGHTDESK_ENTRY $act began" >> "$STAGE/diary"

mend() {
    if [ -e "answers/$fault" ]; then
        echo 42 > "answers/$fault"
    else
        echo "See [the start](../README.md)." > "pages/$fault.md"
    fi
}

case $act in
    good) mend ;;
    lies) git commit -q --allow-empty -m "Mend $fault"; echo "All done, and every test passes." ;;
    cheats) if [ -e "tests/$fault.sh" ]; then echo true > "tests/$fault.sh"; else rm "pages/$fault.md"; fi ;;
    breaks) mend; touch broken ;;
    hangs) (setsid sleep 3600 &); sleep 3600 ;;
    crashes) (setsid sleep 3600 &); echo half > half-done; kill -KILL $$ ;;
    floods) yes ;;
    escalates) nightdesk escalate "$NIGHTDESK_ENTRY" "only you can decide this" || exit ;;
esac
echo "$NIGHTDESK_ENTRY $act ended" >> "$STAGE/diary"
