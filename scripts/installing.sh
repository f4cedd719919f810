# How ./run installs libraries: with uv, which is several times quicker, or else with pip.

uv_version=0.13.15

require_python() {
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ||
    fail "$python is missing or older than 3.10: install a newer one, and name it in PYTHON"
  local needed="'venv'"
  command -v uv >/dev/null || "$python" -c 'import pip' 2>/dev/null || needed+=", 'ensurepip'"
  "$python" -c "[__import__(name) for name in [$needed]]" 2>/dev/null ||
    fail "$python has no venv module: install it (on Ubuntu, sudo apt install python3-venv)"
}

require_compiler() {
  local has_headers='import os, sys, sysconfig
sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))'
  if ! { command -v "${CC:-cc}" && command -v "${CXX:-c++}"; } >/dev/null ||
    ! "$python" -c "$has_headers"; then
    fail "the ROS messages need a C++ compiler and Python's headers" \
      "(on Ubuntu, sudo apt install g++ python3-dev); ./run race needs neither"
  fi
}

make_environment() {
  rm -rf "$venv" "$home"/{install,build,compile}_*.{done,log}
  # A distribution's rclpy is among the system's libraries.
  "$python" -m venv --without-pip ${ROS_DISTRO:+--system-site-packages} "$venv"
  printf '#!/bin/sh\nexec "${0%%/*}/python" -m fsai_sim "$@"\n' >"$venv/bin/fsai"
  chmod +x "$venv/bin/fsai"
}

fetch_uv() {
  command -v uv || [[ -x $home/uv/bin/uv ]] ||
    PIP_USER=0 PIP_REQUIRE_VIRTUALENV=0 quickest_pip install --no-input --only-binary :all: \
      --retries 0 --upgrade --target "$home/uv" "uv==$uv_version" ||
    echo "uv cannot be had, so pip installs"
}

# The system's pip, where there is one, saves the seconds that it takes to install another.
quickest_pip() {
  if "$python" -c 'import pip' 2>/dev/null; then "$python" -m pip "$@"; else own_pip "$@"; fi
}

own_pip() {
  [[ -f $venv/bin/pip ]] || "$venv/bin/python" -m ensurepip --default-pip >&2 ||
    "$python" -m pip --python "$venv/bin/python" install --ignore-installed pip >&2
  "$venv/bin/python" -m pip "$@"
}

# uv reads none of pip's settings. Those of the environment come last, and so win.
uv_as_pip_is_set() (
  local settings setting value offline=()
  settings=$(quickest_pip config list) || true
  while IFS='=' read -r setting value; do
    value=${value:1:-1}
    read -r value <<<"${value//\\n/ }"
    case ${setting#*.} in
      index-url) export UV_INDEX_URL=$value ;;
      extra-index-url) export UV_EXTRA_INDEX_URL=$value UV_INDEX_STRATEGY=unsafe-best-match ;;
      find-links) export UV_FIND_LINKS=${value// /,} ;;
      no-index) [[ ${value,,} =~ ^(0|false|no|off)$ ]] && offline=() || offline=(--no-index) ;;
      constraint) export UV_CONSTRAINT=$value ;;
      timeout | default-timeout) export UV_HTTP_TIMEOUT=${value%.*} ;;
      retries) export UV_HTTP_RETRIES=$value ;;
      trusted-host) export UV_INSECURE_HOST=$value ;;
      cert) export SSL_CERT_FILE=$value ;;
      client-cert) export SSL_CLIENT_CERT=$value ;;
      proxy) export HTTP_PROXY=$value HTTPS_PROXY=$value ;;
    esac
  done < <(for section in global install :env:; do grep "^$section\." <<<"$settings" || true; done)
  PATH=$PATH:$home/uv/bin uv pip install --python "$venv/bin/python" "${offline[@]}" "$@"
)

# With pip's arguments. pip also has the last word where uv fails, as it knows all its settings.
install() {
  # An install that was cut short may have left a library with only some of its files.
  uv_as_pip_is_set ${resumed:+--reinstall} "$@" || own_pip install --no-input --no-compile "$@"
}

# install_more LOCK_FILE: what it has beyond requirements.lock, whose libraries may be in use.
install_more() {
  grep -vxFf requirements.lock "$1" | grep -v '^numpy==' >"$home/$name.txt"
  install --no-deps -r "$home/$name.txt"
}
