"""Evaluation on concrete instances. It shares no algebra with the normal form."""
