use super::*;

fn previewed() -> (Project, Plan, String) {
    let project = Project::new(&[("a", "old")]);
    let plan = plan([project.edit("a", "old", "new")]);
    let token = project
        .store()
        .issue_token(&plan, "a rename", Basis::default())
        .unwrap();
    (project, plan, token.token)
}

#[test]
fn a_token_gives_back_its_plan_once() {
    let (project, plan, token) = previewed();
    assert_eq!(token.len(), 15);
    let redeemed = project.store().redeem(&token).unwrap();
    assert_eq!(redeemed, (plan, "a rename".into()));
    refused(project.store().redeem(&token), Status::TokenUnknown);
}

#[test]
fn of_many_holders_one_redeems() {
    let (project, _, token) = previewed();
    let redeem = || project.store().redeem(&token).is_ok();
    let winners = std::thread::scope(|scope| {
        let holders = [(); 8].map(|()| scope.spawn(redeem));
        holders.map(|holder| usize::from(holder.join().unwrap()))
    });
    assert_eq!(winners.iter().sum::<usize>(), 1);
}

#[test]
fn a_token_lasts_three_hundred_seconds() {
    let (project, plan, _) = previewed();
    let store = |seconds| project.store().at_time(at(seconds));
    let issued = store(0).issue_token(&plan, "x", Basis::default()).unwrap();
    assert_eq!(issued.expires_at, "1970-01-01T00:05:00Z");
    refused(store(300).redeem(&issued.token), Status::TokenExpired);
    store(299).redeem(&issued.token).unwrap();
}

#[test]
fn a_token_is_bound_to_its_repository() {
    let (project, _, token) = previewed();
    let mut others = std::iter::repeat_with(previewed);
    let (other, ..) = others.find(|other| other.2[..4] != token[..4]).unwrap();
    let result = other.store().redeem(&token);
    refused(result, Status::TokenRepositoryMismatch);
    project.store().redeem(&token).unwrap();
}

#[test]
fn anything_else_is_unknown() {
    let (project, _, token) = previewed();
    let near = ["0000000000", "../history", ""].map(|id| format!("{}{id}", &token[..5]));
    for token in near.iter().map(String::as_str).chain(["", "no-such", "é"]) {
        refused(project.store().redeem(token), Status::TokenUnknown);
    }
}

#[test]
fn old_tokens_are_cleared_away() {
    let (project, plan, token) = previewed();
    let store = project.store();
    let path = &store.disk.list(&store.state().join("tokens")).unwrap()[0];
    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_modified(at(0)).unwrap();
    store.issue_token(&plan, "x", Basis::default()).unwrap();
    refused(store.redeem(&token), Status::TokenUnknown);
}

#[test]
fn checking_a_token_does_not_spend_it() {
    let (project, _, token) = previewed();
    let store = project.store();
    store.check_token(&token).unwrap();
    project.write("a", "changed");
    refused(store.check_token(&token), Status::Stale);
    store.spend_token(&token).unwrap();
    refused(store.check_token(&token), Status::TokenUnknown);
}
