# shellcheck shell=bash
pprun kernels.c chain n=2 a=2 x=values:1,2 y=values:3,4 t=zeros:2 --explain | tee output
grep -x 'result: 28.0' output
grep fused output
pprun kernels.c step n=2 rr=22 p=values:1,2 q=values:3,4 x=zeros:2 | grep -x 'result: 2.0'
