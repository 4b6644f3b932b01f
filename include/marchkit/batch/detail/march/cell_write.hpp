#pragma once

// The writing pass of cell mode. Each lane walks its stretch again.
//
// A lane's rows are far from its neighbour's, and storing them one by one would take most of the time. So
// cells wait in shared memory until a lane has a whole sector of rows, and then the lanes store them
// together. Runs are too few to gain from that, and so are the cells of a short stretch.

#include "cell_count.hpp"
#include "sample_sink.hpp"

namespace marchkit::detail {

enum class cell_listing { runs, cells, cells_together };

template <class Grid, cell_listing Listing, class Sink>
struct cell_lister {
  static constexpr bool waits = Listing == cell_listing::cells_together;
  static constexpr int resident_warps =
      greater(walking_warps<Grid> - (Sink::has_writer ? 4 : 0) - (waits ? 4 : 0), 8);
  static constexpr int sector_rows = 8;

  shared_rays<Grid> batch;
  ray_packer packer;
  const stretch_note* notes;
  Sink sink;

  struct alignas(8) bare_interval {
    float t_start, t_end;
  };
  struct named_interval : bare_interval {
    int cell, face;
  };
  using waiting_interval = conditional<Sink::has_writer, named_interval, bare_interval>;

  struct alignas(16) waiting_rows {
    int first, count, ray;
  };

  template <int Lanes>
  struct waiting_room {
    waiting_interval intervals[Lanes][sector_rows + 1];  // The extra one spreads the lanes over the banks.
    waiting_rows rows[Lanes];
  };
  template <int Lanes>
  using shared = conditional<waits, waiting_room<Lanes>, nothing>;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, [[maybe_unused]] shared<Group::size>& memory,
                                  int64_t task_index) const {
    // Write the offsets, and learn where each lane's rows go.
    const int task = static_cast<int>(task_index), ray = task < packer.tasks ? batch.ray_of(group, task) : -1;
    const stretch_note note = ray >= 0 ? notes[task_index * Group::size + group.rank()] : stretch_note{};
    const placement whole = group.shuffle(packer.place(group, task), batch.teams.index(group));
    const int row = whole.start + lesser(note.before, whole.stored),
              end = whole.start + lesser(note.before + note.count, whole.stored);
    const uint32_t busy = group.ballot(row < end);
    if (busy == 0) return;
    // A lane with no rows borrows a ray, and takes no step on it.
    const int lent = group.shuffle(ray, lowest_bit(busy));
    auto cells = batch.walk_of(row < end ? ray : lent);
    cells.start_from(note.t_first);
    if constexpr (Listing == cell_listing::runs) {
      list_runs(cells, ray, row, end, row + note.count == end ? note.t_last : infinity);
    } else if constexpr (!waits) {
      for (int i = row; i < end && cells.goes_on();) {
        if (cells.step())
          sink(i++, ray,
               cell_sample{cells.between(cells.t_start(), cells.t_end()), cells.index(), cells.face()});
      }
    } else {
      list_together(group, memory, cells, ray, row, end);
    }
  }

 private:
  using walk = typename shared_rays<Grid>::walk;

  /// `t_last` is where the last row ends, or infinite if that is not known.
  MARCHKIT_INLINE void list_runs(walk& cells, int ray, int row, int end, float t_last) const {
    cell_sample run;
    bool open = false;
    while (row < end) {
      const bool over = !cells.goes_on() || (open && row + 1 == end && t_last < infinity);
      if (!over && !cells.step()) continue;
      const bool begins = !over && (!open || cells.t_start() != run.t_end);
      if (open && (over || begins)) {
        const float t_end = row + 1 == end && t_last < infinity ? t_last : run.t_end;
        sink(row++, ray, cell_sample{cells.between(run.t_start, t_end), run.cell, run.face});
      }
      if (over) break;
      if (begins) run = {{cells.t_start(), 0.0f, {}, {}}, cells.index(), cells.face()};
      run.t_end = cells.t_end();
      open = true;
    }
  }

  template <class Group>
  MARCHKIT_INLINE void list_together(const Group& group, waiting_room<Group::size>& room, walk& cells,
                                     int ray, int row, int end) const {
    const int lane = group.rank();
    for (uint32_t busy = group.ballot(row < end); busy != 0; busy = group.ballot(row < end)) {
      // Walk to the end of a sector.
      const int wanted = lesser(sector_rows - row % sector_rows, end - row);
      int found = 0;
      while (found < wanted && cells.goes_on()) {
        if (cells.step()) room.intervals[lane][found++] = interval_at(cells);
      }
      room.rows[lane] = {row, found, ray};
      row += wanted;
      group.sync();
      // Store a few lanes' rows at a time.
      constexpr int at_once = Group::size / sector_rows;
      MARCHKIT_NO_UNROLL
      for (int first = 0; first < Group::size; first += at_once) {
        const int owner = first + lane / sector_rows, i = lane % sector_rows;
        const waiting_rows rows = room.rows[owner];
        if (i < rows.count) sink(rows.first + i, rows.ray, sample_of(room.intervals[owner][i], rows.ray));
      }
      group.sync();
    }
  }

  MARCHKIT_INLINE static waiting_interval interval_at(const walk& cells) {
    if constexpr (Sink::has_writer) {
      return {{cells.t_start(), cells.t_end()}, cells.index(), cells.face()};
    } else {
      return {cells.t_start(), cells.t_end()};
    }
  }
  MARCHKIT_INLINE cell_sample sample_of(const waiting_interval& found, [[maybe_unused]] int ray) const {
    if constexpr (Sink::has_writer) {
      return {interval_of(batch.rays[ray], found.t_start, found.t_end), found.cell, found.face};
    } else {
      return {{found.t_start, found.t_end, {}, {}}};
    }
  }
};

}  // namespace marchkit::detail
