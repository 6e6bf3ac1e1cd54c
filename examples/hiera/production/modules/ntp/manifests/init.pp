class ntp (
  Array[String] $servers,
  Boolean $iburst,
  String $driftfile = '/var/lib/ntp/drift',
) {
}
