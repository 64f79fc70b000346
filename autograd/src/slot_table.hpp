#pragma once

#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

namespace reel::detail {

/// A place for one gradient during a backward pass.
using Slot = int32_t;
inline constexpr Slot no_slot = -1;

/// Maps ids, which are never 0, to slots. Open addressing, so that it allocates only to grow.
class SlotTable {
 public:
  Slot find(uint64_t id) const { return entries_[index_of(id)].slot_after - 1; }

  void insert(uint64_t id, Slot slot) {
    if (2 * ++count_ > entries_.size()) grow();
    entries_[index_of(id)] = {id, slot + 1};
  }

  /// Keeps about as much room as was last needed.
  void clear() {
    if (count_ == 0) return;
    if (entries_.size() > least_size && 16 * count_ < entries_.size())
      entries_.resize(entries_.size() / 2);
    std::memset(entries_.data(), 0, entries_.size() * sizeof(Entry));
    count_ = 0;
  }

 private:
  static constexpr size_t least_size = 64;

  /// All zeros if it is free, which is the quickest to write.
  struct Entry {
    uint64_t id;
    Slot slot_after;
  };

  size_t index_of(uint64_t id) const {
    const size_t mask = entries_.size() - 1;
    size_t index = (id * 0x9E3779B97F4A7C15 >> 32) & mask;
    while (entries_[index].id != id && entries_[index].id != 0) index = (index + 1) & mask;
    return index;
  }

  void grow() {
    for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(2 * entries_.size()))) {
      if (entry.id != 0) entries_[index_of(entry.id)] = entry;
    }
  }

  std::vector<Entry> entries_ = std::vector<Entry>(least_size);
  size_t count_ = 0;
};

}  // namespace reel::detail
