#!/usr/bin/env bash
# Usage: lintian.sh PACKAGES_FOLDER
exec lintian --allow-root --no-cfg --tag-display-limit 0 --fail-on error,warning -- "$1"/*.deb
