target_sources(stint_bench PRIVATE faults.cc service.cc why_bench.cc)
