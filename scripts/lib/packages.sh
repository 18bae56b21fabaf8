# Sourced after venv.sh: installs the Debian packages that the tests need.

SERVICE_POLICY=/usr/sbin/policy-rc.d

missing_packages() {
    local PATH="$PATH:/usr/sbin:/usr/local/sbin"
    [ -n "${TEST_DATABASE_URL:-}" ] || has mariadbd || echo mariadb-server
    [ -n "${TEST_DATABASE_URL:-}" ] || has_spider || echo mariadb-plugin-spider
    has redis-server || echo redis-server
    has redis-sentinel || echo redis-sentinel
    has rabbitmq-server || echo rabbitmq-server
    has nginx || echo nginx-light
    has chromium || has chromium-browser || echo chromium
    has wrk || echo wrk
    has java || echo default-jre-headless
    has mvn || echo maven
    # These are for the client libraries.
    python3 -c 'import ensurepip' 2>/dev/null || echo python3-venv
    has node || echo nodejs
    has npm || echo npm
    has go || echo golang-go
    has mcs || echo mono-mcs libmono-system-net-http4.0-cil
    has gendarme || echo gendarme
    # The rest is for building mysqlclient.
    has mariadb_config || has mysql_config || echo libmariadb-dev
    has pkg-config || echo pkg-config
    has cc || echo build-essential
    has_python_headers || echo python3-dev
}

has_spider() {
    local folder
    folder=$(mariadbd --no-defaults --help --verbose 2>/dev/null | awk '$1 == "plugin-dir" {print $2}')
    [ -e "$folder/ha_spider.so" ]
}

has_python_headers() {
    python3 -c 'import pathlib, sys, sysconfig
sys.exit(not pathlib.Path(sysconfig.get_path("include"), "Python.h").exists())' 2>/dev/null
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif [ -t 0 ]; then
        sudo "$@"
    else
        sudo --non-interactive "$@"
    fi
}

enabled_services() {
    { systemctl list-unit-files --state=enabled --no-legend 2>/dev/null || true; } |
        cut -d' ' -f1 | sort
}

# Debian starts a server as it installs it, and again at each boot. The tests run their own.
install_without_services() (
    enabled_before=$(enabled_services)
    if [ ! -e "$SERVICE_POLICY" ]; then
        trap 'as_root rm -f "$SERVICE_POLICY"' EXIT
        printf '#!/bin/sh\nexit 101\n' | as_root tee "$SERVICE_POLICY" >/dev/null
        as_root chmod +x "$SERVICE_POLICY"
    fi
    as_root apt-get update -qq
    # --no-remove: MariaDB would otherwise replace an installed MySQL.
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-remove --no-install-recommends "$@" >/dev/null
    status=$?
    for service in $(comm -13 <(echo "$enabled_before") <(enabled_services)); do
        as_root systemctl disable --quiet "$service"
        as_root systemctl stop "$service" 2>/dev/null
    done
    exit "$status"
)

prepare_packages() {
    local missing
    missing=$(missing_packages | xargs)
    [ -z "$missing" ] && return

    if has apt-get && as_root true 2>/dev/null; then
        echo "Installing $missing ..." >&2
        install_without_services $missing && return
    fi
    echo "Could not install: $missing. Tests that need them will fail or be skipped." >&2
    echo "On Debian: sudo apt-get install $missing" >&2
    echo "Elsewhere, install the same programs with the system's package manager." >&2
}
