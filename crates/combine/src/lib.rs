//! Sieve's DAG combiner and its target-neutral rules.
