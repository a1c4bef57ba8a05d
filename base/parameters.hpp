#pragma once

// Named texts, such as a command's flags, read into typed members.

#include <chrono>
#include <concepts>
#include <functional>
#include <map>

#include "base/field.hpp"

namespace weft {

/// The text that a parameter was given.
struct Argument : Field {
  Argument(const std::string& given, std::string_view label)
      : Field(given, std::string(label), {}), text(given), name(label) {}

  std::string text;
  /// "--output" or "SPEC"
  std::string name;
};

/// The member that a parameter sets. Its type says how the text is read: a bool is a flag, an enum is read by name,
/// and a number or a duration must lie from `least` to `most`. An optional or a vector holds such values. A value that
/// cannot be checked yet is kept as an optional Argument.
class Binding {
 public:
  /// Holds any 64-bit whole number exactly.
  using Limit = long double;

  Binding() = default;
  template <typename T>
  Binding(T* member, Limit least = 0, Limit most = 0)  // NOLINT(google-explicit-constructor)
      : member_(member), least_(least), most_(most), set_([](const Binding& self, const Argument& argument) {
          self.read(argument, *static_cast<T*>(self.member_));
        }) {}

  /// `Parse` is a reader of Field, or a function of an Argument. A vector gains what it returns. A function that
  /// also takes the member sees what earlier arguments gave.
  template <auto Parse, typename T>
  static Binding by(T* member) {
    Binding binding;
    binding.member_ = member;
    binding.set_ = [](const Binding& self, const Argument& argument) {
      T& target = *static_cast<T*>(self.member_);
      if constexpr (std::invocable<decltype(Parse), const Argument&, const T&>) {
        store(Parse(argument, target), target);
      } else {
        store(std::invoke(Parse, argument), target);
      }
    };
    return binding;
  }

  [[nodiscard]] const void* member() const { return member_; }
  void set(const Argument& argument) const { set_(*this, argument); }

 private:
  template <typename T>
  void read(const Argument& argument, T& value) const {
    if constexpr (std::same_as<T, bool>) {
      value = true;
    } else if constexpr (std::is_enum_v<T>) {
      value = argument.choice<T>();
    } else if constexpr (std::integral<T>) {
      value = static_cast<T>(argument.wide(static_cast<std::int64_t>(least_), static_cast<std::int64_t>(most_)));
    } else if constexpr (std::floating_point<T>) {
      value = argument.decimal(static_cast<double>(least_), static_cast<double>(most_));
    } else if constexpr (requires { typename T::period; }) {
      const double seconds = argument.seconds(static_cast<double>(least_), static_cast<double>(most_));
      value = std::chrono::duration_cast<T>(std::chrono::duration<double>(seconds));
    } else {
      value = argument.text;
    }
  }
  template <typename T>
  void read(const Argument& argument, std::optional<T>& value) const {
    if constexpr (std::same_as<T, Argument>) {
      value = argument;
    } else {
      read(argument, value.emplace());
    }
  }
  template <typename T>
  void read(const Argument& argument, std::vector<T>& values) const {
    read(argument, values.emplace_back());
  }

  template <typename Value, typename T>
  static void store(const Value& value, T& member) {
    member = value;
  }
  template <typename T>
  static void store(const std::vector<T>& values, std::vector<T>& member) {
    member.insert(member.end(), values.begin(), values.end());
  }

  void* member_ = nullptr;
  Limit least_ = 0;
  Limit most_ = 0;
  void (*set_)(const Binding&, const Argument&) = nullptr;
};

template <typename T>
Binding within(T* member, Binding::Limit least, Binding::Limit most) {
  return {member, least, most};
}

/// How a parameter may be given. One that is `unlisted` is accepted from the command above, and has no help of its own.
enum class Occurs : std::uint8_t { optional, not_empty, required, repeated, unlisted };

/// An argument or an option, with its help and the member that it sets. The texts must outlive it.
struct Parameter {
  /// "SPEC" for an argument; "--lock" or "-o,--output" for an option.
  std::string_view name;
  /// An option's placeholder; empty for a flag.
  std::string_view value;
  std::string_view help;
  Binding binding{};
  Occurs occurs = Occurs::optional;

  [[nodiscard]] bool is_option() const { return name.starts_with('-'); }
  [[nodiscard]] std::string_view long_name() const { return name.substr(name.find(',') + 1); }
};

/// The parameters of one set of options, and what they were given. Code names a parameter by the address of its member,
/// so a misspelt one does not compile. The members must not move.
class ParameterSet {
 public:
  using Member = const void*;
  using Members = std::initializer_list<Member>;
  /// By long name.
  using Texts = std::map<std::string, Strings, std::less<>>;

  ParameterSet() = default;
  ParameterSet(const ParameterSet&) = delete;
  ParameterSet& operator=(const ParameterSet&) = delete;
  virtual ~ParameterSet() = default;

  /// Adds them in the order of the help, except those of the members `left_out`.
  void declare(std::initializer_list<Parameter> parameters, Members left_out = {});
  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }
  /// Sets the members, and ignores names that it does not know. Throws InputError for a text that does not fit.
  void bind(const Texts& texts);

  /// The last text given for a member; null if it has its default.
  [[nodiscard]] const Argument* argument(Member member) const;
  [[nodiscard]] bool has(Member member) const { return argument(member) != nullptr; }
  /// Throws InputError if both were given.
  void refuse_together(Member member, Member other, const std::string& hint = {}) const;
  /// Throws InputError if one of `members` was given without `other`.
  void refuse_without(Members members, Member other) const;

 private:
  std::vector<Parameter> parameters_;
  std::map<Member, Argument> given_;
};

}  // namespace weft
