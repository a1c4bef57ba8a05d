# shellcheck shell=sh
# The hooks of a switch with Linux and FRR. Beside the files, `new` holds `ports` and `freed`, the ports that are and
# that were in the plan. For a change that interrupts routing it also holds `fabric-ports.sh`, `host-ports` and
# `sessions`, and perhaps `new-bgpd`. For a box that is renamed it holds `name`.

reloader() {
  for file in /usr/lib/frr/frr-reload.py /usr/libexec/frr/frr-reload.py; do
    [ -x "$file" ] && echo "$file" && return
  done
  echo "frr-reload.py is missing: install frr-pythontools" >&2
  return 1
}

# adopt_defaults FILE: adds the line that FRR 10.4 and 10.5 give each new session. A second reload would invert it.
adopt_defaults() {
  lines=$(vtysh -c 'show running-config' | sed -n '/^router bgp [^ ]*$/,/^exit$/p' |
    grep -x ' no neighbor [^ ]* capability link-local' | grep -vxFf "$1") || return 0
  heading=$(grep -xm1 'router bgp [^ ]*' "$1") || return 0
  sed -i '/^end$/d' "$1"
  printf '%s\n%s\nexit\n' "$heading" "$lines" >>"$1"
}

shut_interfaces() { awk '/^[^ ]/ { port = $1 == "interface" ? $2 : "" } port && $0 == " shutdown" { print port }' "$@"; }

# renew_sessions FILE. After `shutdown`, FRR 10.3's zebra sends no more router advertisements on a port, so its session
# never returns: rtadv_stop_ra in zebra/rtadv.c. A neighbour that is made anew starts them again.
renew_sessions() {
  vtysh --help | grep -q '(version [1-9][0-9]' || return 0
  now=$(vtysh -c 'show running-config')
  for port in $(echo "$now" | shut_interfaces); do
    if ! shut_interfaces "$1" | grep -qxF "$port" && echo "$now" | grep -q "^ neighbor $port interface"; then
      vtysh -c configure -c "$(echo "$now" | grep -xm1 'router bgp [^ ]*')" -c "no neighbor $port interface"
    fi
  done
}

# reload FILE [OPTION...]. Removing one line can leave another in its place, as with a BFD profile, so it looks again.
# A daemon that dies under the change is started again; the health gate judges the harm. The reloader may not notice.
reload() {
  renew_sessions "$1"
  for attempt in 1 2 3; do
    daemons=$(vtysh -c 'show daemons')
    if "$(reloader)" --reload --stdout --log-level error "$@" && [ "$(vtysh -c 'show daemons')" = "$daemons" ]; then
      "$(reloader)" --test --log-level error "$@" | sed -n '/^Lines To Delete/,/^Lines To Add/p' | grep -q '^ *no ' || return 0
      adopt_defaults "$1"
    else
      [ "$attempt" = 1 ] || return 1
      start_daemons
    fi
  done
}

# The lines of a config that say something by themselves.
statements() { grep -Ev '^ *(!|exit|end$|bfd$|hostname |interface |frr |service  |Building |Current |$)' | sort -u; }

runs() { vtysh -d "$1" -c 'show version' >/dev/null 2>&1; }

check() {
  reloader >/dev/null
  vtysh -C -f files/etc/frr/frr.conf >&2
  sh -n files/etc/weft/ports.sh
  # A breakout makes ports that are not there yet.
  grep -qs 'devlink port split' files/etc/weft/hardware.sh && return
  while read -r port; do
    [ -e "/sys/class/net/$port" ] || [ -e "/sys/class/net/${port}s0" ] || { echo "there is no port $port" >&2 && return 1; }
  done <ports
}

save() {
  save_ports
  [ ! -e ../new/name ] || uname -n >name
  [ ! -e ../new/new-bgpd ] || cp ../new/new-bgpd .
  [ ! -e ../new/sessions ] || cp ../new/sessions ../new/host-ports .
  sed -n 's/.*devlink port split \([^ ]*\) .*/\1/p' ../new/files/etc/weft/hardware.sh 2>/dev/null | while read -r port; do
    [ ! -e "/sys/class/net/$port" ] || echo "$port"
  done >whole
  mkdir frr
  echo 'service integrated-vtysh-config' >frr/vtysh.conf
  if runs zebra; then
    vtysh -c 'show running-config' >running
    without_banner <running >frr/frr.conf
  fi
}

without_banner() { sed '/^Building configuration/d; /^Current configuration/d'; }

# Each daemon has its own copy of the route maps and prefix lists, but the reloader sees them merged. It would never send
# a new daemon what an old one still holds.
share_config_with() {
  vtysh -c 'show running-config' | without_banner >shared.conf
  vtysh -d "$1" -f shared.conf >/dev/null 2>&1 || true
}

# From FRR 9, static routes are configured through mgmtd.
start_daemons() {
  mgmtd=$([ ! -x "$(dirname "$(reloader)")/mgmtd" ] || echo mgmtd)
  for daemon in $mgmtd zebra staticd bgpd $(sed -n 's/^bfd$/bfdd/p' /etc/frr/frr.conf | uniq); do
    if runs "$daemon"; then
      continue
    elif has_systemd; then
      systemctl enable frr
      systemctl reload-or-restart frr
    else
      "$(dirname "$(reloader)")/$daemon" -d -P 0 -F datacenter >/dev/null 2>&1
    fi
    share_config_with "$daemon"
  done
}

# Where watchfrr runs, it is given the time to start the next one.
stop_bgpd() {
  runs bgpd || return 0
  pid=$(cat /run/frr/bgpd.pid)
  kill "$pid"
  for _ in $(seq 100); do
    if [ ! -e "/proc/$pid" ] && { ! runs watchfrr || runs bgpd; }; then break; fi
    sleep 0.1
  done
}

for_every_port() { grep -sEv '^ *(#|set_up |has_parts )' "$1"; }

# Setting a port up interrupts it. Where the two scripts differ only in their ports, those that both have are left alone.
set_up_hardware() {
  script=/etc/weft/hardware.sh
  if ! changed $script || [ ! -s $script ]; then
    return 0
  elif [ "$(for_every_port ../old/files$script)" != "$(for_every_port ../new/files$script)" ]; then
    $script
  else
    grep -s '^ *set_up ' ../old/files$script | grep -xFf ../new/files$script >unchanged || true
    grep -vxFf unchanged $script >hardware-changes.sh
    sh hardware-changes.sh
  fi
}

# Hosts send to any port that has carrier, so theirs stay shut until the routes are back.
await_sessions() {
  for _ in $(seq 30); do
    [ "$(vtysh -c 'show bgp summary json' | grep -c '"state": *"Established"')" -lt "$(cat sessions)" ] || break
    sleep 1
  done
  sleep 2
}

shut() {
  while read -r port; do
    [ ! -e "/sys/class/net/$port" ] || ip link set dev "$port" down
  done
}

activate() {
  chown frr:frr /etc/frr/frr.conf
  [ ! -e name ] || hostname -F name
  shut <freed
  set_up_hardware
  if [ -e sessions ]; then sh -e fabric-ports.sh; else sh -e /etc/weft/ports.sh; fi
  drop_neighbours_but_those_of /etc/weft/ports.sh
  [ ! -e new-bgpd ] || stop_bgpd
  start_daemons
  reload /etc/frr/frr.conf
  # A session that came up in the middle of the reload may have been sent routes under half of a policy.
  vtysh -c 'clear bgp ipv4 unicast * soft out' >/dev/null || true
  if [ -e sessions ]; then await_sessions && sh -e /etc/weft/ports.sh; fi
  reload_lldpd
}

restore() {
  [ ! -e name ] || hostname -F name
  [ ! -e sessions ] || shut <host-ports
  # Routing goes back even if the hardware will not.
  hardware=true
  while read -r port; do
    [ ! -e "/sys/class/net/${port}s0" ] || devlink port unsplit "${port}s0" || hardware=false
  done <whole
  set_up_hardware || hardware=false
  if grep -qs '^router bgp' running; then
    [ ! -e new-bgpd ] || stop_bgpd
    start_daemons
  fi
  # Given a file outside its folder of configs, the reloader would overwrite frr.conf.
  if runs zebra; then touch frr/frr.conf && reload "$PWD/frr/frr.conf" --confdir "$PWD/frr"; fi
  [ ! -e sessions ] || await_sessions
  restore_ports
  reload_lldpd
  $hardware
  [ -e running ] || return 0
  statements <running >expected
  vtysh -c 'show running-config' | statements | cmp -s - expected || { echo "FRR did not take its old config" >&2 && false; }
}

keep() { enable_unit weft-ports.service; }
