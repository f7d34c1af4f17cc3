//! What file hosts, CDNs, proxies and slow links do without being at fault.

use std::collections::HashSet;
use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use crate::harness::{World, errno, eventually, files, read_at};
use crate::samples::iostore::Container;
use crate::samples::unreal::Pak;
use crate::samples::{noise, quake};

const DATE: &str = "Last-Modified: Sun, 09 Sep 2001 01:46:40 GMT\r\n";
const MEMBER: usize = 1 << 20;

/// The names make the table, and nothing else: the length and the members stay the same.
fn archive(second_name: &str) -> Vec<u8> {
    quake(&[("a", noise(1, MEMBER)), (second_name, noise(2, MEMBER))])
}

/// A request, with the connection to answer it on.
struct Request {
    /// Counts from 0.
    number: usize,
    /// In lower case.
    head: String,
    stream: TcpStream,
}

impl Request {
    fn path(&self) -> &str {
        self.head.split(' ').nth(1).unwrap()
    }

    fn range(&self) -> Range<usize> {
        let (_, rest) = self.head.split_once("range: bytes=").unwrap();
        let (first, last) = rest.lines().next().unwrap().split_once('-').unwrap();
        first.parse().unwrap()..last.parse::<usize>().unwrap() + 1
    }

    fn send_head(&mut self, status: u16, headers: &str, len: usize) -> io::Result<()> {
        let common = format!("Connection: close\r\nContent-Length: {len}\r\n");
        let head = format!("HTTP/1.1 {status} X\r\n{common}{headers}\r\n");
        self.stream.write_all(head.as_bytes())
    }

    fn redirect(&mut self, to: &str) -> io::Result<()> {
        self.send_head(302, &format!("Location: {to}\r\n"), 0)
    }

    fn announce(&mut self, file: &[u8], range: &Range<usize>, headers: &str) -> io::Result<()> {
        let bytes = format!("{}-{}/{}", range.start, range.end - 1, file.len());
        let headers = format!("Content-Range: bytes {bytes}\r\n{headers}");
        self.send_head(206, &headers, range.len())
    }

    fn serve(&mut self, file: &[u8], headers: &str) -> io::Result<()> {
        let range = self.range();
        self.announce(file, &range, headers)?;
        self.stream.write_all(&file[range])
    }
}

/// A server on loopback whose every answer the test writes.
struct Host {
    origin: String,
    url: String,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Host {
    fn start(answer: impl Fn(&mut Request) -> io::Result<()> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let heads = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&heads);
        let answer = Arc::new(answer);
        thread::spawn(move || {
            for (number, stream) in listener.incoming().flatten().enumerate() {
                let mut head = String::new();
                let mut reader = BufReader::new(&stream);
                while reader.read_line(&mut head).is_ok_and(|len| len > 2) {}
                let head = head.to_lowercase();
                log.lock().unwrap().push(head.clone());
                let answer = Arc::clone(&answer);
                let mut request = Request {
                    number,
                    head,
                    stream,
                };
                thread::spawn(move || answer(&mut request));
            }
        });
        let url = format!("{origin}/a.pak");
        Self { origin, url, heads }
    }

    /// How many requests had `text` in their head.
    fn asked(&self, text: &str) -> usize {
        let heads = self.heads.lock().unwrap();
        heads.iter().filter(|head| head.contains(text)).count()
    }

    #[track_caller]
    fn assert_extracts(&self, w: &World) {
        let line = format!("pakfs extract {} --force --to out", self.url);
        assert_eq!(w.run(&line).ok(), "");
        let expected = files(&[("a", noise(1, MEMBER)), ("b", noise(2, MEMBER))]);
        assert!(w.tree("out") == expected);
    }
}

/// Redirects to a new path each time. Each path works for `uses` requests.
fn file_host(uses: usize, has_changed: Arc<AtomicBool>) -> Host {
    let versions = [archive("b"), archive("c")];
    let used = Mutex::new(Vec::new());
    Host::start(move |request| {
        if request.path() == "/a.pak" {
            return request.redirect(&format!("/link/{}/a.pak", request.number));
        }
        let mut used = used.lock().unwrap();
        used.push(request.path().to_owned());
        if used.iter().filter(|path| *path == request.path()).count() > uses {
            return request.send_head(410, "", 0);
        }
        drop(used);
        let file = &versions[usize::from(has_changed.load(SeqCst))];
        request.serve(file, "ETag: \"1\"\r\n")
    })
}

/// How many versions have blocks in the download cache.
fn cached_versions(w: &World) -> usize {
    let cache = w.tree(".cache/pakfs/v1/recent");
    let folders = cache.keys().filter_map(|key| Some(key.split_once('/')?.0));
    folders.collect::<HashSet<_>>().len()
}

#[test]
fn a_redirect_to_a_new_path_each_time_is_one_version() {
    for uses in [usize::MAX, 4, 2, 1] {
        let w = World::new();
        let host = file_host(uses, Arc::default());
        host.assert_extracts(&w);
        host.assert_extracts(&w);
        assert_eq!(cached_versions(&w), 1, "with {uses} uses of a link");
    }
}

#[test]
fn a_new_path_with_another_table_is_another_version() {
    let w = World::new();
    let has_changed = Arc::new(AtomicBool::new(false));
    let host = file_host(1, Arc::clone(&has_changed));
    let old = w.mount(&host.url);
    has_changed.store(true, SeqCst);
    assert_eq!(errno(read_at(old.join("b"), 500_000, 1)), Some(libc::EIO));
    assert_eq!(w.run(&format!("pakfs list {}", host.url)).ok(), "a\nc\n");
}

#[test]
fn etags_that_turn_weak_or_differ_between_edges_are_one_version() {
    let marks: [fn(usize) -> String; 4] = [
        |number| format!("ETag: {}\"1\"\r\n", if number < 2 { "" } else { "W/" }),
        |number| format!("ETag: \"edge-{}\"\r\n{DATE}", number % 3),
        |number| format!("ETag: \"reply-{number}\"\r\n{DATE}"),
        |number| {
            let date = DATE.replace(":40", &format!(":4{}", number % 2));
            format!("ETag: \"1\"\r\n{date}")
        },
    ];
    for mark in marks {
        let w = World::new();
        let file = archive("b");
        let host = Host::start(move |request| request.serve(&file, &mark(request.number)));
        host.assert_extracts(&w);
        host.assert_extracts(&w);
        assert_eq!(cached_versions(&w), 1, "{}", mark(9));
    }
}

/// Serves the blocks in the middle of the file with other headers than the table at its ends.
fn host_that_marks_by_range(table: String, middle: String) -> Host {
    let file = archive("b");
    Host::start(move |request| {
        let is_middle = (1..2 * MEMBER).contains(&request.range().start);
        request.serve(&file, if is_middle { &middle } else { &table })
    })
}

#[test]
fn a_validator_that_is_weak_or_missing_for_some_ranges_is_one_version() {
    let marks = ["ETag: \"1\"\r\n", "ETag: W/\"1\"\r\n", ""].map(|etag| format!("{etag}{DATE}"));
    for (table, middle) in [(0, 1), (1, 0), (0, 2)] {
        let w = World::new();
        let host = host_that_marks_by_range(marks[table].clone(), marks[middle].clone());
        host.assert_extracts(&w);
        host.assert_extracts(&w);
        assert_eq!(cached_versions(&w), 1);
    }
}

#[test]
fn an_etag_that_never_comes_with_the_table_cannot_be_checked() {
    let mark = |tag| format!("ETag: \"{tag}\"\r\n{DATE}");
    let host = host_that_marks_by_range(mark("table"), mark("middle"));
    let ran = World::new().run(&format!("pakfs cat {} a >/dev/null", host.url));
    ran.fails("could not be checked (gave up after 6 attempts)");
}

#[test]
fn a_file_that_is_uploaded_again_is_compared_once_and_not_downloaded_again() {
    let w = World::new();
    let file = archive("b");
    let date = Arc::new(Mutex::new(DATE.to_owned()));
    let host = Host::start({
        let date = Arc::clone(&date);
        move |request| {
            let headers = format!("ETag: \"1\"\r\n{}", date.lock().unwrap());
            request.serve(&file, &headers)
        }
    });
    let requests_of_extract = || {
        let before = host.asked("");
        host.assert_extracts(&w);
        host.asked("") - before
    };
    requests_of_extract();
    *date.lock().unwrap() = DATE.replace("2001", "2007");
    // The probe, the table at both ends of the file, and three samples at most.
    assert!((3..=6).contains(&requests_of_extract()));
    assert_eq!(requests_of_extract(), 1);
    assert_eq!(cached_versions(&w), 1);
}

#[test]
fn an_edge_that_has_the_old_file_does_not_vouch_for_one_that_has_a_new_one() {
    let w = World::new();
    let old = archive("b");
    let new = quake(&[("a", noise(3, MEMBER)), ("c", noise(4, MEMBER))]);
    let is_rolling_out = Arc::new(AtomicBool::new(false));
    let host = Host::start({
        let is_rolling_out = Arc::clone(&is_rolling_out);
        move |request| {
            if is_rolling_out.load(SeqCst) && request.number % 3 == 0 {
                return request.serve(&new, &format!("ETag: \"new\"\r\n{DATE}"));
            }
            request.serve(&old, &format!("ETag: \"old\"\r\n{DATE}"))
        }
    });
    w.run(&format!("pakfs mount -f {} m >out 2>log &", host.url))
        .ok();
    eventually("it is mounted", || w.path("m/a").exists());
    is_rolling_out.store(true, SeqCst);
    let expected = noise(1, MEMBER);
    for offset in (0..MEMBER).step_by(128 << 10).rev() {
        match read_at(w.path("m/a"), offset as u64, 99) {
            Ok(bytes) => assert_eq!(bytes, expected[offset..offset + 99]),
            failed => assert_eq!(errno(failed), Some(libc::EIO)),
        }
    }
    w.run("grep 'has changed on the server' log").ok();
}

#[test]
fn a_cold_cache_may_ignore_each_range_once() {
    let file = archive("b");
    let warm = Mutex::new(HashSet::new());
    let host = Host::start(move |request| {
        if warm.lock().unwrap().insert(request.range()) {
            request.send_head(200, DATE, file.len())?;
            return request.stream.write_all(&file);
        }
        request.serve(&file, DATE)
    });
    host.assert_extracts(&World::new());
}

#[test]
fn a_range_that_is_shorter_than_asked_is_continued() {
    let file = archive("b");
    let host = Host::start(move |request| {
        let asked = request.range();
        let range = asked.start..asked.end.min(asked.start + 50_000);
        request.announce(&file, &range, DATE)?;
        request.stream.write_all(&file[range])
    });
    host.assert_extracts(&World::new());
}

#[test]
fn an_encoding_that_changes_nothing_is_accepted() {
    for encoding in ["", "aws-chunked"] {
        let file = archive("b");
        let headers = format!("Content-Encoding: {encoding}\r\n{DATE}");
        let host = Host::start(move |request| request.serve(&file, &headers));
        host.assert_extracts(&World::new());
    }
}

#[test]
fn a_link_to_a_web_page_is_named_as_such() {
    let host = Host::start(|request| request.send_head(200, "Content-Type: text/html\r\n", 9));
    World::new().refuses(&host.url, "sends a web page, not a file");
}

#[test]
fn any_byte_is_progress_though_no_connection_lasts_for_a_block() {
    let file = quake(&[("a", noise(1, 9000))]);
    let host = Host::start(move |request| {
        let range = request.range();
        request.announce(&file, &range, DATE)?;
        let sent = range.len().min(1000);
        request.stream.write_all(&file[range][..sent])
    });
    assert!(World::new().mounted(&host.url) == files(&[("a", noise(1, 9000))]));
}

#[test]
fn a_silent_connection_is_kept_while_another_receives_bytes() {
    // Longer than the silence after which a connection counts as broken.
    const SECONDS: usize = 12;
    const STARVED: usize = 3 << 17;
    let file = archive("b");
    let host = Host::start(move |request| {
        let mut range = request.range();
        if range.start == STARVED {
            thread::sleep(Duration::from_secs(SECONDS as u64));
        }
        request.announce(&file, &range, DATE)?;
        if range.start == STARVED + MEMBER {
            for offset in range.by_ref().take(SECONDS) {
                request.stream.write_all(&file[offset..=offset])?;
                thread::sleep(Duration::from_secs(1));
            }
        }
        request.stream.write_all(&file[range])
    });
    let w = World::new();
    w.mount(&format!("{} m", host.url));
    let read = |name| format!("dd if=m/{name} of={name} iflag=direct bs=4k skip=100 count=1");
    w.run(&format!("{} & {} && wait $!", read("a"), read("b")))
        .ok();
    let page = 100 << 12..101 << 12;
    assert!(fs::read(w.path("a")).unwrap() == noise(1, MEMBER)[page.clone()]);
    assert!(fs::read(w.path("b")).unwrap() == noise(2, MEMBER)[page]);
    assert_eq!(host.asked(&format!("bytes={STARVED}-")), 1);
}

#[test]
fn plain_http_goes_through_a_proxy_without_connect() {
    let file = archive("b");
    let mut proxy = Host::start(move |request| request.serve(&file, DATE));
    let server = Host::start(|request| request.send_head(404, "", 0));
    let mut w = World::new();
    let with_password = proxy.origin.replace("//", "//me:hush@");
    w.env.push(("http_proxy", with_password));
    proxy.url = server.url.clone();
    proxy.assert_extracts(&w);
    let all = proxy.asked("");
    assert_eq!(proxy.asked(&format!("get {} http/1.1", server.url)), all);
    assert_eq!(proxy.asked("proxy-authorization: basic bwu6ahvzaa=="), all);
    assert_eq!(server.asked(""), 0);
}

#[test]
fn https_goes_through_a_proxy_with_connect() {
    let proxy = Host::start(|request| request.send_head(403, "", 0));
    let server = Host::start(|_| Ok(()));
    let url = server.url.replace("http:", "https:");
    let w = World::new();
    let _list = w.spawn(&format!(
        "env HTTPS_PROXY={} pakfs list {url} 2>/dev/null",
        proxy.origin
    ));
    let connect = server.origin.replace("http://", "connect ");
    eventually("a tunnel is asked for", || proxy.asked(&connect) > 0);
}

#[test]
fn a_proxy_is_passed_by_as_curl_does() {
    let file = archive("b");
    let server = Host::start(move |request| request.serve(&file, DATE));
    let proxy = Host::start(|request| request.send_head(407, "", 0));
    let w = World::new();
    let list = |variables: &str| {
        let variables = variables.replace("PROXY_URL", &proxy.origin);
        w.run(&format!("{variables} pakfs list {}", server.url))
    };
    list("HTTP_PROXY=PROXY_URL").ok();
    list("http_proxy=PROXY_URL no_proxy=example.com,127.0.0.0/8").ok();
    assert_eq!(proxy.asked(""), 0);
    list("http_proxy=PROXY_URL no_proxy=10.0.0.0/8").fails("the proxy wants a name and a password");
}

/// Has an Unreal pak, beside which a container is looked for, and answers other names in its own way.
fn host_of_a_lone_pak(otherwise: fn(&mut Request, &[u8]) -> io::Result<()>) -> Host {
    let pak = Pak::new(11, "", &[("a", "1")]).build();
    Host::start(move |request| match request.path() {
        "/a.pak" => request.serve(&pak, DATE),
        _ => otherwise(request, &pak),
    })
}

#[test]
fn a_file_is_missing_beside_an_archive_however_the_host_says_so() {
    const WEB_PAGE: &str = "Content-Type: text/html; charset=utf-8\r\n";
    for host in [
        host_of_a_lone_pak(|request, _| request.send_head(404, "", 0)),
        host_of_a_lone_pak(|request, _| request.send_head(403, "", 0)),
        host_of_a_lone_pak(|request, _| request.send_head(200, WEB_PAGE, 9)),
        host_of_a_lone_pak(|request, _| request.serve(b"<html>", WEB_PAGE)),
        host_of_a_lone_pak(|request, pak| request.serve(pak, DATE)),
    ] {
        let w = World::new();
        for flag in ["", "--offline"] {
            let ran = w.run(&format!("pakfs list {} {flag}", host.url));
            assert_eq!((ran.ok().as_str(), ran.stderr().as_str()), ("a\n", ""));
        }
        assert_eq!(host.asked("bytes=0-0"), 2, "one probe for each name");
    }
}

#[test]
fn an_error_for_a_file_beside_an_archive_is_a_warning_but_fails_a_fetch() {
    let host = host_of_a_lone_pak(|request, _| request.send_head(500, "Retry-After: 99\r\n", 0));
    let w = World::new();
    let listed = w.run(&format!("pakfs list {}", host.url));
    assert_eq!(listed.warns("a.utoc: the server answered 500"), "a\n");
    w.run(&format!("pakfs fetch {}", host.url)).fails("500");
}

#[test]
fn files_beside_an_archive_get_its_secrets_and_are_recalled_until_they_are_gone() {
    let mut site = files(&Container::new(8, "", &[("b", "2")]).build().files("/a"));
    site.insert("/a.pak".into(), Pak::new(11, "", &[("a", "1")]).build());
    let site = Arc::new(Mutex::new(site));
    let host = Host::start({
        let site = Arc::clone(&site);
        move |request| {
            let site = site.lock().unwrap();
            let path = request.path().strip_suffix("?token=1");
            match path.and_then(|path| site.get(path)) {
                Some(file) => request.serve(file, DATE),
                None if site.is_empty() => Ok(()),
                None => request.send_head(404, "", 0),
            }
        }
    });
    let w = World::new();
    let url = host.url.replace("//", "//me:hush@");
    let list = |flag: &str| w.run(&format!("pakfs list '{url}?token=1' {flag}"));
    assert_eq!(list("").ok(), "a\nb\n");
    assert_eq!(host.asked("authorization: basic"), host.asked(""));

    // With no files, the host hangs up on every request.
    let whole_site = std::mem::take(&mut *site.lock().unwrap());
    let probes_beside = host.asked("/a.u");
    assert_eq!(
        list("").warns("going on with what is in the cache"),
        "a\nb\n"
    );
    assert_eq!(host.asked("/a.u"), probes_beside);

    *site.lock().unwrap() = whole_site;
    site.lock().unwrap().retain(|path, _| path == "/a.pak");
    assert_eq!(list("").ok(), "a\n");
    assert_eq!(list("--offline").ok(), "a\n");
}
