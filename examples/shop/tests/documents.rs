use shop::cart::{Cart, Line};
use shop::documents::{invoice, quote};

fn cart() -> Cart {
    let line = |cents, quantity, grams| Line {
        cents,
        quantity,
        grams,
    };
    Cart {
        lines: vec![line(500, 2, 100), line(4000, 1, 3000)],
    }
}

#[test]
fn a_quote_shows_shipping_apart() {
    assert_eq!(quote(&cart()), "5000 plus 1050 for shipping");
}

#[test]
fn an_invoice_takes_off_what_was_paid() {
    assert_eq!(invoice(&cart(), 1000), "5050 due");
}
