# Runs a repo's setup, given as $1, and keeps what it installs under .git, where nothing counts
# as a change. $2 is a Python for a private environment, or empty; $3 holds its packages.
# $4 holds the programs of in_setup, and $5 is the Python that runs them.
set -e
kept="$PWD/.git/fairtrial"
mkdir -p "$kept/home"
lent=$(cd "$HOME" && find . -type f)
if [ -n "$FAIRTRIAL_KIT" ] && [ ! -d "$kept/venv" ]; then
  "$5" -I -S "$4/seed.py" lay "$FAIRTRIAL_KIT"
fi
if [ -n "$2" ] && [ ! -d "$kept/venv" ]; then
  "$2" -m venv "$kept/venv"
fi
for packages in "$kept"/venv/lib/python*/site-packages; do
  [ ! -d "$packages" ] || cp "$4/build_tools.pth" "$packages/fairtrial-setup.pth"
done
PIP_DISABLE_PIP_VERSION_CHECK=1 /bin/sh -c "$1"
rm -f "$kept"/venv/lib/python*/site-packages/fairtrial-setup.pth
if [ -n "$2" ]; then
  for packages in "$kept"/venv/lib/python*/site-packages; do
    # Our packages bring pytest to a repo that has none. Beside its own they would add plugins.
    [ -d "$packages/pytest" ] || printf '%s\n' "$3" > "$packages/zz-fairtrial.pth"
  done
fi
# The user's registry settings may hold passwords, so they go before HOME is kept.
printf '%s\n' "$lent" | while read -r file; do [ -z "$file" ] || rm -f "$HOME/$file"; done
rm -rf "$HOME/.cache/pip" "$HOME/.npm/_logs"
find "$HOME" -mindepth 1 -maxdepth 1 ! -type l -exec cp -RPp {} "$kept/home/" \;
chmod -R u+w "$kept/home"
"$5" -I -S "$4/own_copies.py"
# So `git status` shows the agent its own work alone, and `git clean` spares the set-up.
git -c core.quotePath=false ls-files --others --exclude-standard --directory |
  sed 's/[][*?\\]/\\&/g; s|^|/|' > "$kept/made"
cat "$kept/made" >> .git/info/exclude
