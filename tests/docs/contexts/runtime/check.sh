# shellcheck shell=bash
build_and_run
