#include "record/pool/workspace.h"

namespace stint {

Workspace::Workspace(const Budget& budget, Retention chunk_retention, ClockFunction injected_clock,
                     const std::string& ring_path)
    : shape{1 + budget.max_lanes, budget.chunk_count + budget.max_lanes - budget.lanes,
            budget.chunk_bytes, budget.name_bytes},
      layout(shape),
      ring_file(ring_path.empty() ? nullptr
                                  : std::make_unique<RingFile>(ring_path, layout.chunks.end())),
      front_memory(PlaceOf(layout.front)),
      lane_memory(PlaceOf(layout.lanes)),
      front(*reinterpret_cast<ring::Front*>(front_memory.data())),
      late_ends(ring_file ? std::make_unique<LateEndTable>(front) : nullptr),
      retention(chunk_retention),
      clock(injected_clock),
      names(PlaceOf(layout.names)),
      pool(budget, chunk_retention, bell, PlaceOf(layout.chunk_table), PlaceOf(layout.chunks)),
      deep_stack_bytes(static_cast<int64_t>(budget.deep_stack_bytes)) {}

Mapping::Place Workspace::PlaceOf(const ring::Region& region) const {
  if (!ring_file) return {region.size};
  return {region.size, &ring_file->file(), region.offset};
}

// Any mapping of a file would keep its lock and its space for as long as the child lives.
void Workspace::SetInherited(bool inherited) const {
  pool.memory().SetInherited(inherited);
  if (!ring_file) return;
  for (const Mapping* each : {&front_memory, &lane_memory, &names.memory(), &pool.table()}) {
    each->SetInherited(inherited);
  }
}

}  // namespace stint
