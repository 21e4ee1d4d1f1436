"""Implements `explain` and `advise`, which trace a query and report on its scans."""
