//! Lists of clients, as people save them.

use super::example;
use crate::support::assert_has;

#[test]
fn each_usual_form_gives_the_same_client() {
    let scratch = example();
    let fields = r#""hostname": "web7", "utsname": "linux-x86_64""#;
    let table = "Host Name\tMachine Type\r\nweb7\tlinux-x86_64";
    let utf16: Vec<u8> = [0xfeff].into_iter().chain(table.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for list in [
        format!(r#"{{"entry": [{{"name": "9f", "content": {{{fields}, "build": 3}}}}]}}"#).into_bytes(),
        format!("{{\"preview\": false, \"result\": {{{fields}}}}}\n{{\"result\": {{{fields}}}}}").into_bytes(),
        format!("[{{{fields}}}]").into_bytes(),
        "\u{feff}sep=;\r\nnote;utsname;hostname\r\n\"a;\r\nb\";linux-x86_64; web7 \r\n;;\r\n".into(),
        "host,hostname,utsname\rserver,web7,linux-x86_64".into(),
        "Forwarders,\n\nhostname,utsname\nweb7,linux-x86_64".into(),
        utf16,
    ] {
        scratch.write("list", &list);
        assert_eq!(scratch.run(0, "ls hosts --clients list"), "web7\n", "{}", String::from_utf8_lossy(&list));
        scratch.run(0, "cat hosts/web7/global/inputs.conf --clients list");
    }
}

#[test]
fn a_client_is_named_by_the_first_name_that_it_has() {
    let scratch = example();
    scratch.write("list", "hostname,dns,clientName,ip\n,d,c,1.1.1.1\n,,c,1.1.1.2\n,,,1.1.1.3\n,d,,1.1.1.4\n");
    assert_eq!(scratch.run(0, "ls hosts --clients list --client c --client e"), "1.1.1.3\nc\nd\nd~2\ne\n");
}

#[test]
fn a_bad_list_gets_its_line_and_spares_the_other_views() {
    let scratch = example();
    for (list, line, cause) in [
        ("hostname,ip\r\n\r\na,1\r\nb\r\n", 4, "2 columns"),
        ("hostname,ip\na,1\n,\n\"b,2\nc,3\n", 4, "never closed"),
        ("hostname,utsname\n,linux\n", 2, "no hostname"),
        ("utsname\nlinux\n", 1, "no column hostname"),
        ("a,10.0.0.1\n", 1, "no header"),
        ("a\n../b\n", 2, "can't be a folder's"),
        ("{\"entry\": [\n{\"content\": {}}]}", 2, "no hostname"),
        ("{\"entry\": [\n\n", 3, "not JSON"),
        ("{\"messages\": []}", 1, "no export"),
        ("<feed>", 1, "output_mode=json"),
    ] {
        scratch.write("etc/clients.csv", list);
        assert_has(&scratch.run(2, "ls hosts"), &[&format!("clients.csv:{line}:"), cause]);
    }
    scratch.run(0, "cat classes/web/global/inputs.conf");
    assert_has(&scratch.run(2, "ls --client a,os=linux"), &["os=linux", "utsname"]);
    assert_has(&scratch.run(2, "ls --clients nowhere.csv"), &["nowhere.csv"]);
}

#[test]
fn any_bytes_give_a_list_or_an_error() {
    let (scratch, mut random) = (example(), fastrand::Rng::with_seed(17));
    let parts =
        ["hostname", "ip", ",", ";", "\"", "\n", "\r", "é", "[", "{", "}", "]", "\"entry\":", "#", "sep=", "\0"];
    for _ in 0..60 {
        let list: String = (0..random.usize(..10)).map(|_| crate::support::pick(&mut random, &parts)).collect();
        scratch.write("etc/clients.csv", &list);
        let ran = scratch.try_sh("effectivefs ls hosts");
        assert!(ran.status == 0 || ran.status == 2 && ran.err.contains("clients.csv:"), "{list:?}: {ran:?}");
    }
}
