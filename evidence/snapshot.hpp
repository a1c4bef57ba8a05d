#pragma once

#include <functional>
#include <optional>

#include "evidence/device_files.hpp"

namespace weft {

/// How far archives may expand. Their files are held in memory, except for long logs.
inline constexpr std::size_t kLargestArchive = 4096 * kMiB;

/// Shares out the files at some paths among devices, by the same rules for every command:
///  - A subfolder or an archive is a device, and so is a file named after a device of the spec. The folders of a
///    machine's own tree (sys, var, sos_commands and so on) are not.
///  - A folder that only wraps devices' folders is looked into.
///  - Other files are loose. They belong to the machine that their prompts or pdsh's prefixes name, and otherwise to
///    one machine without a name.
class Snapshot {
 public:
  /// What is kept once the files are shared out.
  enum class Keep : std::uint8_t {
    everything,
    /// For checks that expect full evidence of each device. Notes, logs and archives that lie beside the devices'
    /// folders and belong to no device are left out, a lone machine is named after its path, and damage to the
    /// snapshot's own archive is an InputError.
    devices,
  };
  struct Options {
    /// Whether the spec has a device of this name.
    std::function<bool(std::string_view)> is_device{};
    Keep keep = Keep::everything;
  };

  /// Throws InputError if a path cannot be read.
  Snapshot(const std::vector<Path>& paths, Options options);

  [[nodiscard]] std::size_t size() const { return devices_.size(); }
  [[nodiscard]] const std::string& name(std::size_t index) const { return devices_[index].name; }
  /// Reads a device, once. Different devices may be read from several threads.
  /// Throws InputError if a later version of weft wrote it.
  [[nodiscard]] DeviceFacts take(std::size_t index);

 private:
  /// A file or folder that is yet to be read.
  struct Source {
    Path path;
    /// Its name in messages.
    std::string shown;
  };
  /// What shows that a device exists, from the weakest to the strongest.
  enum class Shown : std::uint8_t { by_loose_files, by_archive, by_folder };
  /// One device's share of the files.
  struct Device {
    std::string name;
    Shown shown = Shown::by_loose_files;
    DeviceFiles files{};
    /// An archive's files are read at the start, and so are never here.
    std::vector<Source> sources{};
  };
  /// How the entries at the top of one path are named.
  struct Layout {
    /// Goes before their names in messages.
    std::string prefix;
    /// The device that gets the loose files.
    std::string loose;
  };

  void open_folder(const Path& folder, const Layout& layout);
  void open_file(const Path& path, const Layout& layout);
  [[nodiscard]] bool is_in_spec(std::string_view name) const;
  [[nodiscard]] bool is_device_folder(std::string_view name) const;
  [[nodiscard]] bool wraps_devices(const std::filesystem::directory_entry& folder) const;
  [[nodiscard]] std::size_t wrapper_length(const Strings& names) const;
  Device& device(const std::string& name, Shown shown);
  Device& owner(std::string_view entry, bool is_folder, const Layout& layout);
  static void load(Device& device);
  void sort_loose_files();
  void keep_devices(const std::string& lone_name);

  Options options_;
  std::vector<Device> devices_;
  std::map<std::string, std::size_t, std::less<>> indexes_;
};

/// What cabling needs of a device: neighbours, problems, and its ports' MACs and carrier.
DeviceFacts cabling_part(const DeviceFacts& facts);

/// `cabling_part` of every device.
Facts read_snapshot(const Path& path);

/// The earlier of two times in UTC, either of which may be empty.
std::string earlier(const std::string& a, const std::string& b);

}  // namespace weft
