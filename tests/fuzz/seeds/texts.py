"""The seeds and the dictionaries of the targets that read plain text."""

SEEDS = {
    "filter": [
        r'cpu_pct > 5% and user == "post\"gres" or not (res_bytes >= 1.5 GiB)',
        "name ~ ^(a|b+){2,3}[0-9]*$ && !kernel || command contains '--type=a'",
        "disk.read_await_seconds <= 20ms and name = sd* and reads_per_s <> 1k/s",
        "nginx: worker (1) | 42 | “text”",
    ],
    "maps": [
        "ff0 20 JS:*first a.js:1\n0x0000000000005000 0x2010 Ljava/lang/String;::hash\n"
        "1000 8 again\nfffffffffffffff0 20 past the end\n",
        "1000-9000 r-xp 00002000 08:01 77 /usr/bin/a b (deleted)\n"
        "3000-4000 r-xp 00000000 00:00 0 [vdso]\n5000-6000 rw-p 00000000 00:00 0\n",
    ],
    "containers": [
        '{"Config":{"Labels":{"io.kubernetes.pod.name":"a\\u0041"}},"Name":"/k8s_a\\n"}',
        '[{"id":"id","name":"a","pod":"id","names":["b"]}]',
        '{"mounts":[{"source":"/containers/' + "a" * 64 + '/hosts"}],"annotations":{}}',
        "/kubepods/pod" + "1" * 32 + "/machine.slice/machine-a\\x2db.scope",
    ],
    "settings": [
        "[dashboard]\ntheme = light\ninterval = 0.5\nscreen = disk\nhide_idle = yes\n"
        "[cpu]\ncolumns = pid, cpu_pct, name\nsort = -res_bytes\n"
        "[thresholds]\ncpu_busy_pct = 50 %\nmemory_ample_bytes = 2 GiB\n"
        "disk_await_seconds = 50ms # spinning disks\n",
        "\ufeffTree : 'On'\r\n[ Overview ]\r\ncolumns = PID,\r\n  %CPU, ; busy\r\n\xa0name",
        "what\n[cpu\nsort = pid\n[thresolds]\n[thresholds]\nforks_per_s = 1,000\n",
    ],
    "times": [
        "03:12\n3:20:05.25pm", "2026-10-25 02:30+0200\n2026/10/26", "yesterday 14:00\ntoday",
        "-1h30m\n+1.5 minutes", "2 weeks ago\nnow-5s", "@1800000000.5\n2200-12-31T24:00Z",
        "2026-03-29 02:30", "2026-10-25 02:30",
    ],
}
WORDS = {
    "filter": [" and ", " or ", "not ", " contains ", "!~", "==", "thread.", "[[:alpha:]]"],
    "maps": ["0x", "ffffffffffffffff", "400000", " r-xp "],
    "settings": ["\r\n", ",\n", "\xa0", "\ufeff", "[overview]\n", "tree = ", "1e308", "nan"],
    "times": ["999999999", "week", " ago", "utc", "1970-01-01", "-23:59", "am"],
}
