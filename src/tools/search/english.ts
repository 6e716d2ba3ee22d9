const words = (text: string): string[] => text.trim().split(/\s+/);

/** Words that say nothing about what a tool does. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  words(`a an the of to in on at for from with by as and or but if into onto about over under via per than then so
    is are was were be been being am do does did has have had can could should would will may might must not no
    i me we us you your he him his she her it its they them their this that these those there here s t d ll m re ve
    some any each every one ones just also please want need like let help try tool using given specific specified
    particular certain existing what which who whom whose when where why how whether something anything`),
);

/** Short forms and their words. A final `s` is understood. */
export const ABBREVIATIONS: ReadonlyMap<string, string> = new Map(
  `acct account, addr address, admin administrator, amt amount, app application, attr attribute, avg average,
  cert certificate, cfg configuration, cmd command, conf configuration, config configuration, conn connection,
  cred credential, cust customer, db database, del delete, dept department, dest destination, dev developer,
  dir directory, dm direct message, doc document, emp employee, env environment, err error, exec execute,
  grp group, img image, info information, init initialize, lang language, lib library, ls list, max maximum,
  mgmt management, mgr manager, min minimum, mr merge request, msg message, notif notification, ns namespace,
  num number, org organization, param parameter, passwd password, perm permission, pic picture, pkg package,
  pr pull request, pref preference, prev previous, promo promotion, prop property, pwd password, qry query,
  qty quantity, ref reference, repo repository, req request, rm remove, spec specification, src source,
  stat statistic, svc service, sync synchronize, sys system, tx transaction, txn transaction, upd update,
  usr user, var variable, vm virtual machine, vol volume, vuln vulnerability, 2fa two factor, mfa multi factor,
  people persons, children childs, sent send, paid pay, bought buy, sold sell, made make, ran run, built build,
  wrote write, written write, found find, indices indexes`
    .split(/,\s+/)
    .map((entry) => [entry.slice(0, entry.indexOf(' ')), entry.slice(entry.indexOf(' ') + 1)]),
);

/**
 * `a b c` makes the words stand for one another. `a b > c d` lets a or b in a query find c and d, but not the reverse.
 * An underscore joins the words of a phrase.
 */
export const SYNONYMS: readonly string[] = `
  create add new insert; make open register generate submit file raise set_up > create
  update edit modify change patch set; alter adjust amend fix correct rename replace > update
  delete remove; destroy erase drop discard purge wipe clear get_rid trash > delete remove
  get retrieve fetch read; show view see display inspect describe look_up > get information
  search find query lookup; look_up look_for locate filter > search lookup
  send post publish; start launch begin run trigger execute invoke; stop end terminate halt kill cancel abort
  kick_off spin_up > start create trigger dispatch; shut_down > stop; restart reboot; retry > rerun redeliver
  enable activate; turn_on switch_on > enable; disable deactivate; turn_off switch_off > disable
  pause suspend; resume unpause unsuspend continue; approve accept; reject decline deny refuse
  copy clone duplicate; move transfer; download export; upload import; store save write > create put update
  verify validate check; block ban; attach connect link associate; detach disconnect unlink
  subscribe watch follow; unsubscribe unwatch unfollow; compare diff difference; convert turn transform > render convert
  ask > request; grant give > add; revoke > remove delete; undo revert reverse restore rollback; buy purchase > order
  someone somebody anyone person > user member; my mine myself > authenticated current me self
  logged_in signed_in who_am_i whoami > authenticated current identity me; log_in sign_in > login authenticate
  log_out sign_out > logout; sign_up > register; newest most_recent last > latest recent
  bug ticket > issue; photo picture image avatar; folder directory; setting configuration preference option
  detail information; status state; permission access privilege; email mail; webhook hook; customer client
  company organization; conversation channel chat; job task; statistic metric; price cost; bill invoice
`
  .trim()
  .split(/\s*[;\n]\s*/);
