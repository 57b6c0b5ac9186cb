# Makes a repository in which a branch left main 60 commits ago, and a pull request's merge of the two.
git init -q -b main origin
cd origin
commit() { git commit -q --allow-empty -m "$1"; }
commit first
commit fork
git branch topic
for i in $(seq 60); do commit "main $i"; done
git switch -q topic
commit topic
git switch -q -c merge main
git merge -q --no-edit topic
git switch -q main
commit "main, after the merge was made"
