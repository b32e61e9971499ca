#!/usr/bin/env bash
# Installs Warpgauge in each way, and uses it as an ordinary user. It changes the system, so
# `make test-install` runs it on a fresh Debian, which has neither the build folder nor CUDA.
# Usage: routes.sh [wheel|deb|prefix|git]...
set -euo pipefail

[[ -d /carried/packages ]] || { echo "Run this through \`make test-install\`." >&2 && exit 2; }
(($#)) || set -- wheel deb prefix git
user=/home/user
useradd --create-home user
cp tests/install/use.sh /carried
chmod -R a+rX /carried
mv "$PWD" /checkout
cd /
apt-get -qq update

add_packages() {
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --yes --no-install-recommends "$@" >/dev/null
}

as_user() {
    setpriv --reuid user --regid user --clear-groups env HOME=$user "$@"
}

use() {
    as_user /carried/use.sh "$1" /carried/transpose_padded
    if ldconfig && ldconfig -p | grep 'warpgauge\|libcud'; then
        return 1
    fi
}

# install_with_pip FOLDER WHAT
install_with_pip() {
    as_user python3 -m venv "$1"
    as_user "$1/bin/pip" install --quiet --no-cache-dir "$2"
    use "$1"
    # Beyond libc it may need only what it brought along.
    if ldd "$1/bin/warpgauge" | grep -v "$1/\|libc\.so\|libm\.so\|ld-linux\|vdso"; then
        return 1
    fi
    as_user "$1/bin/pip" uninstall --quiet --yes warpgauge
    [[ ! -e $1/bin/warpgauge && ! -e $1/lib/warpgauge ]]
}

route_wheel() {
    add_packages python3-venv
    install_with_pip $user/from-wheel /carried/packages/*.whl
}

route_deb() {
    add_packages /carried/packages/*.deb
    use /usr
    dpkg --purge warpgauge
    [[ ! -e /usr/lib/warpgauge ]]
}

# It was installed elsewhere and moved. It needs the same libraries as the Debian package.
route_prefix() {
    apt-get -qq satisfy --yes "$(dpkg-deb --field /carried/packages/*.deb Depends)" >/dev/null
    as_user cp -a /carried/packages/prefix "$user/any prefix"
    use "$user/any prefix"
}

# With no CMake, no CUDA and none of the -dev packages, and no right to install them.
route_git() {
    add_packages gcc g++ git python3-venv
    as_user cp -r /checkout $user/repository
    as_user git -C $user/repository init --quiet
    as_user git -C $user/repository add --force .
    as_user git -C $user/repository -c user.name=test -c user.email= commit --quiet --message Test
    install_with_pip $user/from-git git+file://$user/repository
}

for route; do
    echo "== $route"
    "route_$route"
done
echo "Passed: $*"
