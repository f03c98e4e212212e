"""The functions and results that `derive` exports."""
