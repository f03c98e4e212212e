"""The one judge of every step: `derive.kernel.judge.judge(claim, context)`."""
