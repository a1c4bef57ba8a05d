#include "evidence/logs/line_time.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "base/pattern.hpp"

namespace weft {
namespace {

constexpr int kLeapYear = 2000;
constexpr int kCommonYear = 2002;
constexpr double kSecondsPerDay = 86'400;
constexpr std::size_t kLongestStampPrefix = 160;

std::chrono::sys_days day_in(int year, const LogDate& date) {
  return std::chrono::year(year) / std::chrono::month(date.month) / std::chrono::day(date.day);
}

double midnight_of(int year, const LogDate& date) {
  return static_cast<double>(day_in(year, date).time_since_epoch().count()) * kSecondsPerDay;
}

bool is_leap_day(const LogDate& date) { return date.month == 2 && date.day == 29; }

std::chrono::days days_between(const LogDate& from, const LogDate& to) {
  if (from.year && to.year) {
    return day_in(*to.year, to) - day_in(*from.year, from);
  }
  if (to.year) {
    return -days_between(to, from);
  }
  const int year = from.year.value_or(is_leap_day(from) || is_leap_day(to) ? kLeapYear : kCommonYear);
  const std::chrono::sys_days start = day_in(year, from);
  return std::min({day_in(year - 1, to) - start, day_in(year, to) - start, day_in(year + 1, to) - start},
                  [](auto a, auto b) { return std::chrono::abs(a) < std::chrono::abs(b); });
}

/// A moment as a day of the calendar and the seconds since its midnight.
struct CalendarTime {
  LogDate date;
  double seconds = 0;
};

CalendarTime on_calendar(const Moment& moment) {
  const double days = std::floor(moment.seconds / kSecondsPerDay);
  const std::chrono::year_month_day day{std::chrono::sys_days(std::chrono::days(static_cast<int>(days)))};
  LogDate date{.year = static_cast<int>(day.year()),
               .month = static_cast<unsigned>(day.month()),
               .day = static_cast<unsigned>(day.day())};
  if (moment.clock == LogClock::no_year) {
    date.year.reset();
  }
  return {date, moment.seconds - days * kSecondsPerDay};
}

/// Seconds east of Greenwich, of "+08:00", "-0530", "Z" or "UTC".
double zone_offset(std::string_view zone) {
  if (zone.front() != '+' && zone.front() != '-') {
    return 0;
  }
  const std::int64_t minutes =
      parse_whole(zone.substr(1, 2)).value_or(0) * 60 + parse_whole(zone.substr(zone.size() - 2)).value_or(0);
  return static_cast<double>(zone.front() == '-' ? -minutes : minutes) * 60;
}

LineTime date_in(std::string_view line, LogDate& last_date) {
  constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
  // The date of syslog (which SONiC gives a year), of ISO 8601, or of glog and vLLM; the time; the zone; and the year
  // of `dmesg -T`.
  static const Pattern kStamp(
      R"((?:(?:\b(20\d\d) )?(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +(\d\d?) |)"
      R"((\d{4})[-/](\d\d)[-/](\d\d)[ T-]|(?:[IWEF]|(?:DEBUG|INFO|WARNING|ERROR) )(\d\d?)-?(\d\d) ))"
      R"((\d\d):(\d\d):(\d\d)(?:[.,](\d{1,9}))?(?: ?(Z\b|UTC|GMT|[+-][01]\d:?[0134][05]\b))?(?: (\d{4})\])?)");
  // The groups, in order.
  enum Part : std::uint8_t {
    syslog_year = 1,
    syslog_month,
    syslog_day,
    iso_year,
    iso_month,
    iso_day,
    glog_month,
    glog_day,
    hour,
    minute,
    second,
    fraction,
    zone,
    dmesg_year
  };
  const auto groups = kStamp.find(line);
  if (!groups) {
    return {};
  }
  // Groups that took no part count as 0, so a sum picks the one that did.
  const auto number = [&](Part part) { return static_cast<unsigned>(parse_whole(groups->at(part)).value_or(0)); };
  LogDate date{.year = std::nullopt,
               .month = number(iso_month) + number(glog_month),
               .day = number(syslog_day) + number(iso_day) + number(glog_day)};
  if (!groups->at(syslog_month).empty()) {
    date.month = static_cast<unsigned>(kMonths.find(groups->at(syslog_month)) / 3 + 1);
  }
  if (const unsigned year = std::max({number(syslog_year), number(iso_year), number(dmesg_year)}); year != 0) {
    date.year = static_cast<int>(year);
  }
  const int year = date.year.value_or(kLeapYear);
  if (!(std::chrono::year(year) / std::chrono::month(date.month) / std::chrono::day(date.day)).ok() ||
      number(hour) > 23 || number(minute) > 59 || number(second) > 60) {
    return {};
  }
  date.number = last_date.number + days_between(last_date, date).count();
  last_date = date;
  double time = number(hour) * 3600 + number(minute) * 60 + number(second);
  LogClock clock = date.year ? LogClock::local : LogClock::no_year;
  if (!groups->at(zone).empty()) {
    time -= zone_offset(groups->at(zone));
    clock = date.year ? LogClock::utc : clock;
  }
  const double rest = number(fraction) / std::pow(10.0, static_cast<double>(groups->at(fraction).size()));
  return {.seconds = static_cast<double>(date.number) * kSecondsPerDay + time,
          .moment = {clock, midnight_of(year, date) + time + rest}};
}

}  // namespace

LineTime time_of(std::string_view line, LogDate& last_date) {
  static const Pattern kUptime(R"(\[ *(\d{1,8}\.\d{1,6})\])");
  // As UCX and `journalctl -o short-unix` print them.
  static const Pattern kEpoch(R"((?:^|\[)([12]\d{9}\.\d{3,9})[\] ])");
  line = line.substr(0, kLongestStampPrefix);
  LineTime time = date_in(line, last_date);
  if (const auto epoch = parse_decimal(kEpoch.group(line))) {
    time = {.seconds = epoch, .moment = {LogClock::utc, *epoch}};
  }
  if (const auto uptime = parse_decimal(kUptime.group(line))) {
    time.seconds = time.uptime = uptime;
    if (!has_date(time.moment)) {
      time.moment = {LogClock::boot, *uptime};
    }
  }
  return time;
}

Moment moment_of(std::string_view text) {
  LogDate unused;
  return time_of(text, unused).moment;
}

Moment dated(const Moment& moment, const Moment& booted) {
  if (moment.clock == LogClock::boot && has_date(booted)) {
    return {booted.clock, booted.seconds + moment.seconds};
  }
  return moment;
}

std::optional<double> seconds_from(const Moment& from, const Moment& to) {
  if (from.clock == LogClock::none || to.clock == LogClock::none || has_date(from) != has_date(to)) {
    return std::nullopt;
  }
  const bool is_one_day = std::floor(from.seconds / kSecondsPerDay) == std::floor(to.seconds / kSecondsPerDay);
  if (is_one_day || (from.clock != LogClock::no_year && to.clock != LogClock::no_year)) {
    return to.seconds - from.seconds;
  }
  const CalendarTime start = on_calendar(from);
  const CalendarTime end = on_calendar(to);
  return static_cast<double>(days_between(start.date, end.date).count()) * kSecondsPerDay + end.seconds - start.seconds;
}

Moment first_moment(const Finding& finding) { return {finding.clock, finding.first_time.value_or(0)}; }

Moment last_moment(const Finding& finding) { return {finding.clock, finding.last_time.value_or(0)}; }

void widen_time(Finding& finding, const Moment& first, const Moment& last) {
  if (first.clock == LogClock::none) {
    return;
  }
  if (!finding.first_time || (has_date(first) && !has_date(first_moment(finding)))) {
    finding.clock = first.clock;
    finding.first_time = finding.last_time = first.seconds;
  }
  for (const Moment& moment : {first, last}) {
    const Moment start = first_moment(finding);
    if (const std::optional<double> later = seconds_from(start, moment)) {
      finding.first_time = std::min(start.seconds, start.seconds + *later);
      finding.last_time = std::max(last_moment(finding).seconds, start.seconds + *later);
    }
  }
}

}  // namespace weft
