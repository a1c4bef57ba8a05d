// Joins queue pairs to sockets and to the clock.

#include <fmt/core.h>
#include <poll.h>
#include <sched.h>

#include <algorithm>
#include <bit>
#include <random>

#include "base/error.hpp"
#include "probes/roce/queue_pair.hpp"
#include "probes/roce/socket.hpp"

namespace weft::roce {
namespace {

constexpr std::uint32_t kFirstNumber = 0x100;
constexpr std::uint8_t kEct0 = 2;
constexpr int kCnpDscp = 48;
/// Of a peer that does not say, such as a NIC.
constexpr std::size_t kUsualBuffer = std::size_t{256} * 1024;
/// More in flight only pushes the data out of the cache.
constexpr std::size_t kMostInFlight = kMiB;
constexpr std::size_t kFewestInFlight = 4;
constexpr std::size_t kSmallestCharge = 1024;
/// It polls this long after the last packet, as a NIC's user does, before it lets the kernel wake it.
constexpr Time kSpin = std::chrono::microseconds(200);

Time clock_time() { return std::chrono::steady_clock::now().time_since_epoch(); }

Ipv4 require_address(const TransportOptions& options) {
  if (!options.address || options.address->bits == 0) {
    throw Failure("the reference transport needs one address of this machine",
                  "the ICRC covers it, so 0.0.0.0 will not do");
  }
  return *options.address;
}

class Reference : public Transport {
 public:
  explicit Reference(const TransportOptions& options)
      : options_(options),
        port_(options.completions),
        socket_(require_address(options), options.udp_port),
        receiver_(socket_),
        handler_([this](ConstBytes datagram, const Flow& flow, bool congested) { take(datagram, flow, congested); }) {
    const auto carried = static_cast<std::size_t>(std::max(socket_.netdev_mtu() - kMostOverhead, 256));
    mtu_ =
        options.mtu != 0 ? static_cast<std::size_t>(options.mtu) : std::min(kLargestPayload, std::bit_floor(carried));
  }

  [[nodiscard]] std::string describe() const override {
    return fmt::format("reference (software RoCEv2 on {}, MTU {})", socket_.address().text(), mtu_);
  }
  MemoryKeys register_memory(Bytes memory) override { return port_.add_region(memory, random_()); }

  std::size_t create_pair() override {
    const Connection limits{.port = &port_,
                            .index = pairs_.size(),
                            .queue_depth = options_.queue_depth,
                            .timeout = Time(std::int64_t{4096} << options_.timeout_exponent),
                            .retries = options_.retries,
                            .rnr_retries = options_.rnr_retries,
                            .reads_in_flight = static_cast<std::size_t>(options_.reads_in_flight)};
    pairs_.emplace_back(limits, random_() & kPsnMask, options_.dcqcn, socket_.address());
    return limits.index;
  }
  [[nodiscard]] PairAddress address_of(std::size_t pair) const override {
    return {gid_of(socket_.address()),
            kFirstNumber + static_cast<std::uint32_t>(pair),
            pairs_.at(pair).first_psn,
            static_cast<int>(mtu_),
            socket_.port(),
            static_cast<std::uint32_t>(receiver_.capacity())};
  }

  void connect(std::size_t pair, const PairAddress& peer) override {
    const std::optional<Ipv4> address = address_in(peer.gid);
    if (!address) {
      throw Failure("the peer's GID is not an IPv4 address", "have it use the RoCE v2 GID of its IPv4 address");
    }
    Pair& own = pairs_.at(pair);
    own.flow = {socket_.address(), *address, own.socket.port(), peer.udp_port};
    const std::size_t mtu = std::min(mtu_, static_cast<std::size_t>(peer.mtu));
    own.queues.ready_to_receive(peer, mtu);
    // There is no PFC to hold a sender back, so all pairs together keep within either end's socket buffer.
    const std::size_t buffer =
        std::min({peer.buffer == 0 ? kUsualBuffer : peer.buffer, receiver_.capacity(), kMostInFlight});
    own.queues.ready_to_send(std::max(kFewestInFlight, buffer / pairs_.size() / std::max(mtu, kSmallestCharge)));
  }

  void post_send(std::size_t pair, const WorkRequest& request) override { pairs_.at(pair).queues.post_send(request); }
  void post_receive(std::size_t pair, const WorkRequest& request) override {
    pairs_.at(pair).queues.post_receive(request);
  }

  std::size_t poll(std::span<Completion> completions, std::chrono::microseconds patience) override {
    now_ = clock_time();
    const Time end = now_ + patience;
    Time busy = now_;
    do {
      // What has come is read before any timer is looked at, in case this thread was not running for a while.
      bool worked = now_ - last_drain_ > kSpin && receiver_.drain(handler_);
      worked = transmit() || worked;
      worked = receiver_.drain(handler_) || worked;
      last_drain_ = now_;
      if (port_.overran()) {
        throw Failure("async event: CQ error: the completion queue has overrun");
      }
      if (port_.has_completions()) {
        return port_.take(completions);
      }
      now_ = clock_time();
      busy = worked ? now_ : busy;
      if (!worked) {
        now_ - busy < kSpin ? static_cast<void>(sched_yield()) : sleep_until(end);
      }
    } while (now_ < end);
    transmit();
    return port_.take(completions);
  }

  [[nodiscard]] std::vector<std::pair<std::string, std::uint64_t>> counters() const override {
    std::vector<std::pair<std::string, std::uint64_t>> all;
    all.reserve(kCounts);
    for (std::size_t i = 0; i < kCounts; ++i) {
      all.emplace_back(name_of(static_cast<Count>(i)), port_.counted(static_cast<Count>(i)));
    }
    return all;
  }

 private:
  /// Each pair sends from a port of its own, which is what spreads pairs over a fabric's paths.
  struct Pair {
    Pair(const Connection& limits, std::uint32_t psn, bool dcqcn, Ipv4 address)
        : queues(limits, psn, dcqcn), first_psn(psn), socket(address, 0) {}

    QueuePair queues;
    std::uint32_t first_psn;
    Socket socket;
    Flow flow;
  };

  void take(ConstBytes datagram, const Flow& flow, bool congested) {
    const std::optional<Packet> packet = decode(datagram);
    const std::size_t index = packet ? packet->pair - kFirstNumber : 0;
    if (!packet) {
      port_.count(Count::rx_malformed);
    } else if (!solve_ip_id(datagram, flow)) {
      port_.count(Count::rx_icrc_errors);
    } else if (index >= pairs_.size() || pairs_[index].flow.destination != flow.source) {
      port_.count(Count::rx_unexpected);
    } else {
      port_.count(Count::rcvd_pkts);
      pairs_[index].queues.receive(*packet, congested, now_);
    }
  }

  /// Gives each pair one turn, and returns whether any sent.
  bool transmit() {
    const auto data_tos = static_cast<std::uint8_t>(options_.dscp << 2 | (options_.dcqcn ? kEct0 : 0));
    bool any = false;
    for (Pair& pair : pairs_) {
      std::uint64_t count = 0;
      for (std::optional<Packet> packet; (packet = pair.queues.next(now_)).has_value();) {
        sender_.add(*packet, pair.flow, packet->opcode == Opcode::cnp ? kCnpDscp << 2 | kEct0 : data_tos);
        ++count;
        if (sender_.is_full()) {
          sender_.send(pair.socket);
        }
      }
      if (count > 0) {
        sender_.send(pair.socket);
        port_.count(Count::sent_pkts, count);
        any = true;
      }
    }
    return any;
  }

  void sleep_until(Time end) {
    for (const Pair& pair : pairs_) {
      end = std::min(end, pair.queues.wake(now_));
    }
    const Time::rep wait = std::max(Time{}, end - now_).count();
    const timespec timeout{wait / 1'000'000'000, wait % 1'000'000'000};
    pollfd readable{socket_.descriptor(), POLLIN, 0};
    ppoll(&readable, 1, &timeout, nullptr);
    now_ = clock_time();
  }

  TransportOptions options_;
  Port port_;
  Socket socket_;
  Receiver receiver_;
  Receiver::Handler handler_;
  Sender sender_;
  std::size_t mtu_ = 0;
  std::deque<Pair> pairs_;
  std::random_device random_;
  Time now_{};
  Time last_drain_{};
};

}  // namespace
}  // namespace weft::roce

namespace weft {

std::unique_ptr<Transport> open_reference_transport(const TransportOptions& options) {
  return std::make_unique<roce::Reference>(options);
}

}  // namespace weft
