"""How `make reproduce` makes each record. Every module offers `jobs(seeds)`."""
