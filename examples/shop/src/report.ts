import type { Cart } from "./cart.ts";

export function report(carts: Cart[]) {
  const total = carts.reduce((sum, cart) => sum + cart.total(), 0);
  return { carts: carts.length, total };
}
