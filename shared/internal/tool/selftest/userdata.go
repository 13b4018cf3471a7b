package selftest

import (
	"encoding/base64"
	"fmt"
	"time"
)

// backstop is when instances shut down and groups empty by themselves, in case nobody cleans up.
const backstop = 2 * time.Hour

// bootScript needs no network. User data runs only once, so it installs a service that runs at every boot. On the
// type FAILS_ON that unloads the network driver, and the instance then fails its reachability check for real.
const bootScript = `#!/bin/bash
cat > /etc/selftest.conf <<'END'
SHUTDOWN_MINUTES=%d
BUSY_CPUS=%d
FAILS_ON=%s
END
cat > /usr/local/bin/selftest <<'END'
#!/bin/bash
. /etc/selftest.conf
for _ in $(seq "$BUSY_CPUS"); do sha256sum /dev/zero & done
if [ "$(cat /sys/class/dmi/id/product_name)" = "$FAILS_ON" ]; then
  while true; do modprobe -r ena; sleep 1; done &
fi
sleep "${SHUTDOWN_MINUTES}m"
systemctl poweroff
END
chmod +x /usr/local/bin/selftest
cat > /etc/systemd/system/selftest.service <<'END'
[Service]
ExecStart=/usr/local/bin/selftest
[Install]
WantedBy=multi-user.target
END
systemctl enable selftest.service
systemctl start --no-block selftest.service
`

func (m machine) userData() *string {
	script := fmt.Sprintf(bootScript, minutes(backstop), m.busyCPUs, m.failsOn)
	return new(base64.StdEncoding.EncodeToString([]byte(script)))
}
