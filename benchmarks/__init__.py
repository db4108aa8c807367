"""Commands that measure the product. docs/benchmarks.md lists them."""
