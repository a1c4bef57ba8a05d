#pragma once

#include <map>
#include <set>

#include "base/files.hpp"
#include "base/json.hpp"

namespace weft {

/// The files of this round and of the one before, in a scratch folder.
class RoundFolders {
 public:
  /// `source` is the folder of --from, or empty.
  explicit RoundFolders(Path source);

  /// Empties `now`, and copies the source into it if there is one.
  void begin();
  /// False if the source has not changed this device's files since the round before.
  [[nodiscard]] bool is_fresh(const std::string& folder) const;
  /// Whether a device's earlier files are kept while it is silent. They are if `weft collect` wrote them.
  [[nodiscard]] bool outlasts_silence(const std::string& folder) const;
  /// Makes this round the one before. A device that is not among `answered` keeps its earlier files.
  void advance(const std::set<std::string>& answered);

  [[nodiscard]] const Path& now() const { return now_; }
  /// Empty in the first round.
  [[nodiscard]] std::vector<Path> before() const;

 private:
  using Stamps = std::map<std::string, std::uint64_t>;

  Path source_;
  ScratchFolder scratch_;
  Path now_;
  Path before_;
  /// By entry of the source.
  Stamps stamps_;
  Stamps earlier_stamps_;
};

/// Copies both rounds into a new folder in `output`, which it returns, and removes the oldest such beyond `keep`.
Path save_incident(const RoundFolders& folders, const Path& output, double time, Json::Array opened, std::size_t keep);

}  // namespace weft
