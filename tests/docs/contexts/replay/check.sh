# shellcheck shell=bash
pprun kernel.c run n=99 steps=20 dt=0.1 u=random:99 v=zeros:99 --explain |
  grep 'replayed in rounds of 2 launches'
build_and_run
