# shellcheck shell=sh
# Runs on each switch of a lab, and bounces a port whose session FRR has lost for good.
#
# Before 10.0, bgpd hears of each link event twice, the second time through its VNC client (FRR's commit 5a40f2b0e7). A
# late "down" erases the neighbour's address, which zebra gives only once. It takes a router advertisement right behind
# the event, and a lab's ports, unlike real ones, have carrier the moment they are raised.

vtysh --help | grep -q '(version [0-9]\.' || exit 0

awaits_address() {
  vtysh -d bgpd -c 'show bgp neighbors' | awk '
    function report() { if (port) print port; port = "" }
    /^BGP neighbor / { report() }
    /^BGP neighbor on [^ ]*: \(unspec\)/ { port = substr($4, 1, length($4) - 1) }
    /Administratively shut down/ { port = "" }
    END { report() }'
}

zebra_has_address() {
  grep -qsx up "/sys/class/net/$1/operstate" && vtysh -d zebra -c "show interface $1" | grep -q 'Neighbor address'
}

revive() {
  known=$(for port in $(awaits_address); do ! zebra_has_address "$port" || echo "$port"; done)
  [ -n "$known" ] || return
  # An address may be on its way to bgpd.
  sleep 1
  for port in $(awaits_address | grep -xF "$known"); do
    echo "$(date +%T) bouncing $port"
    ip link set dev "$port" down && ip link set dev "$port" up
  done
}

# It looks 2 and 10 seconds after the last link event. A timeout of 0 is none.
quiet=0
ip -o monitor link | while :; do
  timeout "$quiet" grep -q .
  case $? in
    0) quiet=2 ;;
    124) revive </dev/null; quiet=$((quiet == 2 ? 8 : 0)) ;;
    *) exit ;;
  esac
done
