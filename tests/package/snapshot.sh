#!/usr/bin/env bash
# Usage: snapshot.sh REPOSITORY
# Makes a repository of the tree as it is now, which need not be committed or have a .git.
set -euo pipefail
export GIT_DIR=$1 GIT_CONFIG_GLOBAL=/dev/null
unset GIT_INDEX_FILE GIT_WORK_TREE
git init --quiet --bare --initial-branch=main
cd -- "$(dirname -- "$(realpath -- "$0")")/../.."
git --work-tree=. add --all
git --work-tree=. -c user.name=test -c user.email=test@example.invalid commit --quiet -m Snapshot
